# Read timetable.awk's lines in the order in which they were due, and print name=value lines.
# `quotas` lists, for each run, how many of a thread's transactions count. The rest are its run-out.
BEGIN {
    width = log(1.01)
    for (n = split(quotas, quota); n > 0; n--) due += threads * quota[n]
}

$4 == "failed" { failed++ }
$4 == "first" || $4 == "timed" { transactions++ }
taken[$1] >= quota[int($1)] { next }
$4 != "first" { taken[$1]++ }
$4 == "skipped" || $4 == "failed" { next }

{
    if ($1 in first_due) {
        intervals++
    } else {
        first_due[$1] = $2
        first_end[$1] = $3
    }
    last_due[$1] = $2
    if ($3 < first_end[$1]) first_end[$1] = $3
    if ($3 > last_end[$1]) last_end[$1] = $3
}

$4 == "timed" {
    bucket = int(log($3 > $2 ? $3 - $2 : 1) / width)
    if (bucket > highest) highest = bucket
    counts[bucket]++
    timed++
}

END {
    for (bucket = 0; bucket <= highest; bucket++) {
        if (!(bucket in counts)) continue
        separator = tokens++ % 8 ? " " : "\nlatencies="
        printf "%s%.0f:%.0f", separator, exp((bucket + 0.5) * width), counts[bucket]
    }
    print ""
    if (due > timed) printf "unanswered=%.0f:%.0f\n", patience * 1e6, due - timed

    # Each thread has a log and a timetable of its own, and they run side by side.
    for (n in first_due) {
        offering += (last_due[n] - first_due[n]) / 1e6 / threads
        answering += (last_end[n] - first_end[n]) / 1e6 / threads
    }
    offered = ENVIRON["TB_RATE"]
    # The timetable is random, and the logs have all of it only if nothing was skipped.
    if (due > timed || offering <= 0) offering = due / offered
    else offered = intervals / offering
    printf "offered=%.3f\n", offered
    printf "throughput=%.3f\n", intervals / (answering > offering ? answering : offering)
    printf "transactions=%.0f\nfailed=%.0f\n", transactions, failed
}
