-- Add up the connections' tallies, and print them as name=value lines.
local ffi = require("ffi")
local clock = require("clock")
local histogram = require("histogram")
local timetable = require("timetable")

local function add_up(shared)
  local total = ffi.new("struct tally", { first = math.huge })
  for number = 0, timetable.connections - 1 do
    local tally = shared.tallies[number]
    if tally.answers > 0 then
      total.first = math.min(total.first, tally.first)
      total.last = math.max(total.last, tally.last)
    end
    total.answers = total.answers + tally.answers
    total.overslept = total.overslept + tally.overslept
    for bucket = 0, histogram.BUCKETS - 1 do
      total.latencies[bucket] = total.latencies[bucket] + tally.latencies[bucket]
    end
  end
  return total
end

local function count_unanswered(shared)
  local counts = ffi.new("double[?]", histogram.BUCKETS)
  for number = 0, timetable.connections - 1 do
    local answers = shared.tallies[number].answers
    histogram.add_series(counts, timetable.deadline - timetable.due(number, answers),
      timetable.connections / timetable.rate, timetable.requests_of(number) - answers)
  end
  return counts
end

-- From the first answer, so that a server which is far away but keeps up shows the offered rate.
local function answering_span(shared, total)
  local last = total.last
  if total.answers < timetable.requests then last = shared.start + timetable.deadline end
  return math.max(last - total.first + 1 / timetable.rate, timetable.requests / timetable.rate)
end

local function print_problems(summary)
  local errors = summary.errors
  local broken = errors.connect + errors.read + errors.write
  if errors.status > 0 then
    print(string.format("problem=%d of %d responses were errors", errors.status, summary.requests))
  elseif broken > 0 then
    print(string.format("problem=socket errors: connect %d, read %d, write %d",
      errors.connect, errors.read, errors.write))
  end
end

return function(shared, summary)
  local cpu_time = clock.cpu_time() - shared.cpu_at_start
  local total = add_up(shared)
  local span = timetable.seconds
  if timetable.is_open then
    span = answering_span(shared, total)
    histogram.print("latencies", total.latencies)
    histogram.print("unanswered", count_unanswered(shared))
    print("offered=" .. timetable.rate)
  end
  print(string.format("throughput=%.3f", total.answers / span))
  print(string.format("requests=%.0f", summary.requests))
  print_problems(summary)

  -- The work is spread over so many threads that none of them would look busy.
  local cpus = tonumber(os.getenv("LOAD_CPUS"))
  local is_busy = cpu_time > 0.9 * cpus * math.max(timetable.seconds, total.last - shared.start)
  if is_busy or total.overslept > 0.03 * timetable.connections * timetable.seconds then
    print("limited=1")
  end
end
