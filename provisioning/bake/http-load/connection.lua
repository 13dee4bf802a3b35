-- One thread of wrk, with its one connection. Returns the thread's delay() and request().
--
-- wrk calls delay() once connected and after each answer, so that is where answers are timed:
-- response() would make it copy every body. It calls request() just before it writes, also to
-- check the script and to try again after a socket error, so request() only waits.
local clock = require("clock")
local histogram = require("histogram")
local meeting = require("meeting")
local timetable = require("timetable")

local STALL = 0.05 -- seconds; a sleep that ends this late is more than the scheduler's jitter
local NEVER = 1e9 -- milliseconds

return function(shared, number, pick_request)
  local tally = shared.tallies[number]
  local connected, start, due = false, nil, 0

  local function note_answer(now)
    local bucket = histogram.bucket(now - due)
    tally.latencies[bucket] = tally.latencies[bucket] + 1
    if tally.answers == 0 then tally.first = now end
    tally.answers, tally.last = tally.answers + 1, now
  end

  local function has_more()
    return not timetable.is_open or tally.answers < timetable.requests_of(number)
  end

  local function delay()
    -- The first request is not timed: it pays for the server's setting up of the connection.
    if not connected then
      connected = true
      return 0
    end
    local now = clock.now()
    local in_time = not start or now <= start + timetable.deadline
    if not start then
      start = meeting.join(shared, number)
    elseif in_time then
      note_answer(now)
    end
    if in_time and has_more() then
      due = start + (timetable.is_open and timetable.due(number, tally.answers) or 0)
      return 0
    end
    wrk.thread:stop()
    meeting.leave(shared)
    return NEVER
  end

  local function request()
    local text = pick_request()
    if clock.now() < due then
      clock.sleep_until(due)
      local late = clock.now() - due
      if late > STALL then tally.overslept = tally.overslept + late end
    end
    return text
  end

  return delay, request
end
