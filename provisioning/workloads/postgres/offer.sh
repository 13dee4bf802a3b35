#!/bin/sh
# One trial at TB_RATE transactions a second. pgbench times each from when it was due.
set -eu
[ "$TB_RATE" -gt 0 ] || exec sh load.sh
# shellcheck source-path=SCRIPTDIR
. ./connection.sh
# shellcheck source-path=SCRIPTDIR
. ./clients.sh

# Each client starts with a transaction that is not timed, and that should take a second at most.
clients=$((clients < TB_RATE ? clients : TB_RATE))
# Threads get equal shares of the rate, so they need equal shares of the clients.
threads=$(nproc)
while [ $((clients % threads)) -ne 0 ]; do
    threads=$((threads - 1))
done
# pgbench skips a transaction that is this many seconds late, which bounds a run in overload.
patience=$((${TB_SECONDS%.*} + 2))

# By default Linux may end a sleep 50 microseconds late, which would count as latency.
{ echo 1 >/proc/self/timerslack_ns; } 2>/dev/null || :

runs=0 quotas=
# offer PARTS OPTION...: run pgbench for one of so many parts of the trial's length.
offer() {
    # Not --time, at whose end pgbench drops the transactions that are overdue. But clients drift
    # apart, and once some have had their number the others queue up. So a run-out follows.
    read -r each run_out <<SIZES
$(awk -v parts=$(($1 * clients)) -f sizes.awk)
SIZES
    shift
    runs=$((runs + 1)) quotas="$quotas $((each * clients / threads))"
    # The time-out is for a server that stops answering. Its status is 124.
    timeout --foreground $((5 * patience / 2 + 20)) \
        pgbench --no-vacuum --protocol prepared --client "$clients" --jobs "$threads" \
        --rate "$TB_RATE" --transactions $((1 + each + run_out)) \
        --latency-limit $((1000 * patience)) --log --log-prefix "$TB_SCRATCH/latencies.$runs" \
        "$@" >/dev/null || [ $? -eq 124 ]
}

rm -f "$TB_SCRATCH"/latencies.* "$TB_SCRATCH/checkpointed"
if [ "$TB_MODE" = read-only ]; then
    offer 1 --scale "$TB_BRANCHES" --file read-only.sql
else
    (
        trap ': >"$TB_SCRATCH/checkpointed"' EXIT
        run_sql --set "seconds=$TB_SECONDS" --set linger=off --file checkpoint.sql
    ) &
    checkpoint=$!
    offer 1 --builtin tpcb-like
    # Nobody knows how long a checkpoint takes, and the load must outlast it.
    until [ -f "$TB_SCRATCH/checkpointed" ]; do
        offer 3 --builtin tpcb-like
    done
    wait "$checkpoint"
fi

awk -v patience="$patience" -f timetable.awk "$TB_SCRATCH"/latencies.* | sort -k 2,2n |
    awk -v patience="$patience" -v threads="$threads" -v quotas="$quotas" -f histogram.awk
