-- What wrk's threads share. Each has a Lua state of its own, so this is in C's memory.
local ffi = require("ffi")
local clock = require("clock")
local histogram = require("histogram")
local timetable = require("timetable")
local C = ffi.C

ffi.cdef([[
  struct tally { double ready, answers, first, last, overslept, latencies[$]; };
  struct meeting {
    long barrier[8], others_running[8];
    void *interrupter;
    double start, cpu_at_start;
    struct tally tallies[$];
  };
  void *calloc(size_t count, size_t size);
  unsigned alarm(unsigned seconds);
  int pthread_barrier_init(void *barrier, void *attributes, unsigned count);
  int pthread_barrier_wait(void *barrier);
  int sem_init(void *semaphore, int between_processes, unsigned value);
  int sem_trywait(void *semaphore);
]], histogram.BUCKETS, timetable.connections)
local SECONDS_TO_CONNECT = 45

local meeting = {}

function meeting.new()
  local shared = ffi.cast("struct meeting *", C.calloc(1, ffi.sizeof("struct meeting")))
  assert(shared ~= nil, "out of memory")
  C.pthread_barrier_init(shared.barrier, nil, timetable.connections)
  C.sem_init(shared.others_running, 0, timetable.connections - 1)
  shared.interrupter = clock.new_interrupter()
  C.alarm(SECONDS_TO_CONNECT) -- nothing else would free the threads at the barrier
  return shared
end

-- wrk can copy a number to a thread, but no pointer.
function meeting.address(shared)
  return tonumber(ffi.cast("uintptr_t", shared))
end

function meeting.at(address)
  return ffi.cast("struct meeting *", ffi.cast("uintptr_t", address))
end

-- Wait for all connections, and return the time at which the timetable starts.
function meeting.join(shared, connection)
  C.pthread_barrier_wait(shared.barrier)
  shared.tallies[connection].ready = clock.now()
  if C.pthread_barrier_wait(shared.barrier) ~= 0 then -- true in one thread
    local earliest = math.huge
    for other = 0, timetable.connections - 1 do
      earliest = math.min(earliest, shared.tallies[other].ready)
    end
    -- The threads must all wake once more, and have just shown how long that takes here.
    local now = clock.now()
    shared.start = now + 0.02 + 3 * (now - earliest)
    shared.cpu_at_start = clock.cpu_time()
    C.alarm(0)
    clock.interrupt_at(shared.interrupter, shared.start + timetable.deadline)
  end
  C.pthread_barrier_wait(shared.barrier)
  return shared.start
end

-- The last to leave ends the run.
function meeting.leave(shared)
  if C.sem_trywait(shared.others_running) ~= 0 then
    clock.interrupt_at(shared.interrupter, clock.now())
  end
end

return meeting
