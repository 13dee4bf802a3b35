-- When each request is due. Requests are evenly spaced, and the connections take them in turn.
local function setting(name)
  return tonumber(os.getenv("LOAD_" .. name))
end

local timetable = {
  rate = setting("RATE"),
  seconds = setting("SECONDS"),
  wait = setting("WAIT"),
  connections = setting("CONNECTIONS"),
}
timetable.is_open = timetable.rate > 0
-- Less a little, since 100 * 1.1 is just over 110 in binary.
timetable.requests = math.max(1, math.ceil(timetable.rate * timetable.seconds - 1e-6))

-- Seconds from the start to a connection's request. Both are numbered from 0.
function timetable.due(connection, request)
  return (connection + request * timetable.connections) / timetable.rate
end

function timetable.requests_of(connection)
  return math.ceil((timetable.requests - connection) / timetable.connections)
end

-- Seconds from the start until answers no longer count.
timetable.deadline = timetable.seconds + (timetable.is_open and timetable.wait or 0)

return timetable
