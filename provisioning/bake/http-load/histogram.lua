-- Counts of durations, in buckets that are 1% wide. Bucket 0 starts at a microsecond.
local histogram = { BUCKETS = 2600 } -- the last starts at two days
local WIDTH = math.log(1.01)

function histogram.bucket(seconds)
  local bucket = math.floor(math.log(math.max(1, seconds * 1e6)) / WIDTH)
  return math.min(bucket, histogram.BUCKETS - 1)
end

local function microseconds(bucket)
  return math.exp(bucket * WIDTH)
end

-- Add `count` durations that fall from `longest` by `step`. There can be too many to add singly.
function histogram.add_series(counts, longest, step, count)
  while count > 0 do
    local bucket = histogram.bucket(longest)
    local within = math.floor((longest - microseconds(bucket) / 1e6) / step) + 1
    within = math.max(1, math.min(within, count))
    counts[bucket] = counts[bucket] + within
    longest, count = longest - within * step, count - within
  end
end

function histogram.print(name, counts)
  local tokens = {}
  for bucket = 0, histogram.BUCKETS - 1 do
    if counts[bucket] > 0 then
      tokens[#tokens + 1] = string.format("%.0f:%.0f", microseconds(bucket + 0.5), counts[bucket])
    end
  end
  for first = 1, #tokens, 8 do
    print(name .. "=" .. table.concat(tokens, " ", first, math.min(first + 7, #tokens)))
  end
end

return histogram
