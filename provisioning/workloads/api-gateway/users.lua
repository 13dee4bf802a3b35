-- wrk's script: send orders, check every body, and measure throughput in whole waves.
--
-- Users start together, so a slow back end answers them in waves, and requests divided by
-- duration would jump by a wave whenever the trial ended a moment later. A wave here is one
-- response for each user. Timing starts at the end of the first, which also pays for connecting.
local ffi = require("ffi")
local order = dofile("order.lua")

ffi.cdef([[
  struct timespec { long seconds, nanoseconds; };
  int clock_gettime(int clock, struct timespec *now);
]])

local CLOCK_MONOTONIC = 1
-- From this share of users / delay, the delay set the pace, however busy the gateway was.
local DELAY_BOUND = 0.8

local delay_ms = math.floor(tonumber(os.getenv("TB_DELAY")) * 1000 + 0.5)
local threads = {}
local expected, wave_size, first_wave_end
local responses = 0

-- Global, so that done() can read each thread's.
wrong_bodies, steady_throughput = 0, nil

local function read_clock()
  local now = ffi.new("struct timespec")
  ffi.C.clock_gettime(CLOCK_MONOTONIC, now)
  return tonumber(now.seconds) + tonumber(now.nanoseconds) / 1e9
end

local function read_token()
  local share = (os.getenv("PREFIX") or "/opt/twinbench") .. "/share/api-gateway"
  return assert(io.open(share .. "/valid.header")):read():match("Bearer .*")
end

function setup(thread)
  threads[#threads + 1] = thread
end

function init(arguments)
  local message, answers = order.of_size(tonumber(os.getenv("TB_MESSAGE_SIZE")))
  expected, wave_size = answers[os.getenv("TB_API")], tonumber(arguments[1])
  wrk.method, wrk.body = "POST", message
  wrk.headers["Authorization"] = read_token()
  wrk.headers["Content-Type"] = "application/json"
  wrk.headers["X-Delay-Ms"] = delay_ms
end

function response(_, _, body)
  if body ~= expected then wrong_bodies = wrong_bodies + 1 end
  responses = responses + 1
  if responses == wave_size then
    first_wave_end = read_clock()
  elseif responses % wave_size == 0 then
    steady_throughput = (responses - wave_size) / (read_clock() - first_wave_end)
  end
end

function done(summary, latency)
  local users = tonumber(os.getenv("TB_USERS"))
  local wrong, throughput = 0, 0
  for _, thread in ipairs(threads) do
    if not thread:get("steady_throughput") then
      print(("problem=%d responses are too few for %d users; raise seconds or use fewer users")
        :format(summary.requests, users))
      return
    end
    wrong = wrong + thread:get("wrong_bodies")
    throughput = throughput + thread:get("steady_throughput")
  end
  print(("wrong_bodies=%d\nsteady_throughput=%f"):format(wrong, throughput))

  -- The back end's timer and wrk's clock may disagree a little.
  local fastest_ms = latency.min / 1000
  if fastest_ms < 0.95 * delay_ms then
    print(("problem=a response took %.1f ms, less than the back end's delay"):format(fastest_ms))
  elseif delay_ms > 0 and throughput >= DELAY_BOUND * users * 1000 / delay_ms then
    print("limited=1")
  end
end
