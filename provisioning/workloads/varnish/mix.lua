-- Spread misses evenly among hits, so that a trial of any length has the planned ratio.
local size = tonumber(os.getenv("TB_OBJECT_SIZE"))
local miss_percent = 100 - tonumber(os.getenv("TB_HIT_PERCENT"))
local CACHED = 100 -- as in before.sh

local threads = 0
function setup(thread)
  threads = threads + 1
  thread:set("id", threads)
end

local hits = {}
local hit, miss, owed = 0, 0, 50
function init()
  for n = 0, CACHED - 1 do
    hits[n] = wrk.format(nil, string.format("/%d/hit/%d", size, n))
  end
  -- At a rate, hundreds of threads take turns, and each may make only a few requests. In step,
  -- they would all miss at once or never. The golden ratio spreads any number of them evenly.
  if os.getenv("TB_RATE") ~= "0" then
    local phase = id * 0.6180339887 % 1
    hit, owed = math.floor(phase * CACHED), math.floor(phase * 100)
  end
end

function request()
  owed = owed + miss_percent
  if owed < 100 then
    hit = (hit + 1) % CACHED
    return hits[hit]
  end
  miss, owed = miss + 1, owed - 100
  return wrk.format(nil, string.format("/%d/miss/%d-%d", size, id, miss))
end

function done(summary)
  print(string.format("missing_bytes=%.0f", math.max(0, summary.requests * size - summary.bytes)))
end
