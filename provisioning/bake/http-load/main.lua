-- wrk's hooks, wrapped round those of the operator's script. wrk loads this once for setup() and
-- done(), and once in each thread.
package.path = os.getenv("LOAD_SHARE") .. "/?.lua;" .. package.path
-- All threads would stop to compile at the same point of the timetable.
jit.off()

-- After an error here wrk would carry on, flat out and without an end.
local function or_exit(action, ...)
  local succeeded, result = pcall(action, ...)
  if not succeeded then
    io.stderr:write("tb-http-load: ", tostring(result), "\n")
    os.exit(2)
  end
  return result
end

local clock = or_exit(require, "clock")
local meeting = or_exit(require, "meeting")
local connect = or_exit(require, "connection")
local report = or_exit(require, "report")

local script = os.getenv("LOAD_SCRIPT")
if script ~= "" then or_exit(dofile, script) end
local own = { setup = setup, init = init, done = done }

local shared
local threads = 0

function setup(thread)
  clock.sharpen() -- threads inherit it
  shared = shared or meeting.new()
  thread:set("tb_meeting", meeting.address(shared))
  thread:set("tb_connection", threads)
  threads = threads + 1
  if own.setup then own.setup(thread) end
end

function init(arguments)
  if own.init then own.init(arguments) end
  local plain = wrk.format()
  local pick_request = request or function() return plain end
  delay, request = connect(meeting.at(tb_meeting), tb_connection, pick_request)
end

function done(summary, ...)
  clock.remove(shared.interrupter)
  jit.on()
  report(shared, summary)
  if own.done then own.done(summary, ...) end
end
