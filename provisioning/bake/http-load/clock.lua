-- Seconds on Linux's monotonic clock.
local ffi = require("ffi")
local C = ffi.C

ffi.cdef([[
  struct timespec { long seconds, nanoseconds; };
  struct itimerspec { struct timespec interval, first; };
  struct sigevent { void *value; int signal, notify; char rest[48]; };
  int clock_gettime(int clock, struct timespec *time);
  int clock_nanosleep(int clock, int flags, const struct timespec *time, struct timespec *left);
  int timer_create(int clock, struct sigevent *event, void **timer);
  int timer_settime(void *timer, int flags, const struct itimerspec *times, void *earlier);
  int timer_delete(void *timer);
  int prctl(int option, unsigned long value, long, long, long);
]])
local MONOTONIC, PROCESS_CPU, ABSOLUTE = 1, 2, 1
local SIGINT, EINTR, PR_SET_TIMERSLACK = 2, 4, 29

local clock = {}
local scratch = ffi.new("struct timespec")

local function read(which)
  C.clock_gettime(which, scratch)
  return tonumber(scratch.seconds) + tonumber(scratch.nanoseconds) / 1e9
end

local function store(timespec, time)
  timespec.seconds, timespec.nanoseconds = math.floor(time), time % 1 * 1e9
end

function clock.now()
  return read(MONOTONIC)
end

function clock.cpu_time()
  return read(PROCESS_CPU)
end

-- By default Linux may end a sleep 50 microseconds late, which would count as latency.
function clock.sharpen()
  C.prctl(PR_SET_TIMERSLACK, 1, 0, 0, 0)
end

function clock.sleep_until(time)
  store(scratch, time)
  while C.clock_nanosleep(MONOTONIC, ABSOLUTE, scratch, nil) == EINTR do end
end

-- An interrupter sends this process SIGINT, on which wrk stops and reports.
function clock.new_interrupter()
  local timer = ffi.new("void *[1]")
  local event = ffi.new("struct sigevent", { signal = SIGINT })
  assert(C.timer_create(MONOTONIC, event, timer) == 0, "cannot create a timer")
  return timer[0]
end

-- It repeats, because wrk misses a signal that comes before its main thread sleeps.
function clock.interrupt_at(interrupter, time)
  local times = ffi.new("struct itimerspec")
  store(times.first, time)
  store(times.interval, 0.1)
  C.timer_settime(interrupter, ABSOLUTE, times, nil)
end

function clock.remove(interrupter)
  C.timer_delete(interrupter)
end

return clock
