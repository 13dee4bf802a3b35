-- With no request() of its own, a script costs wrk nothing during the trial.
if os.getenv("TB_KEEP_ALIVE") == "0" then wrk.headers["Connection"] = "close" end

function done(summary)
  local owed = summary.requests * tonumber(os.getenv("TB_OBJECT_SIZE"))
  print(string.format("missing_bytes=%.0f", math.max(0, owed - summary.bytes)))
end
