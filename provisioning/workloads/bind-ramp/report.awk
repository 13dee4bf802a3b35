# Pass dnsperf's report on, with its histogram and its losses as name=value lines. Say whether the
# driver fell short of the load that was asked for.
function add_latencies(low, high, count) {
    latencies = latencies (tokens++ % 8 ? " " : "\nlatencies=")
    latencies = latencies sprintf("%.0f-%.0f:%s", low * 1e6, high * 1e6, count)
}

/^ +Latency bucket/ { next }
/^ +[0-9.]+ - [0-9.]+: / { add_latencies($1, $3 + 0, $4); next }
{ print }
/Queries sent:/ { sent = $3 }
/Queries completed:/ { completed = $3 }
/Run time \(s\):/ { run_time = $4 }
/Average Latency \(s\):/ { shortest = $6 + 0 }

END {
    seconds = ENVIRON["TB_SECONDS"]
    planned = ENVIRON["TB_RATE"] * seconds
    fell_behind = sent + 1 < 0.97 * planned
    # "limited=0" would overrule the CPUs, which have more to say.
    if (fell_behind || drops > 0.001 * sent) print "limited=1"
    if (!planned) exit

    # dnsperf rounds its pace and its end, so a few queries more or less are its timetable.
    due = fell_behind ? int(planned) : sent
    if (completed == 1) add_latencies(shortest, shortest, 1) # for which it prints no histogram
    if (tokens) print substr(latencies, 2)
    if (due > completed) printf "unanswered=%.0f:%.0f\n", lost_after * 1e6, due - completed
    printf "offered=%.3f\n", due / seconds
    # The run time lasts until the last answer, and the first cannot have come at once.
    span = run_time - shortest
    printf "throughput=%.3f\n", completed / (span > seconds ? span : seconds)
}
