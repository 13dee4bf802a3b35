#!/bin/sh
# One trial as a closed loop. It prints pgbench's report, then the same as name=number lines.
set -eu
# shellcheck source-path=SCRIPTDIR
. ./connection.sh
# shellcheck source-path=SCRIPTDIR
. ./clients.sh

rm -f "$TB_SCRATCH"/latencies.*
set -- --no-vacuum --protocol prepared --client "$clients" --jobs "$(nproc)" \
    --log --log-prefix "$TB_SCRATCH/latencies"

if [ "$TB_MODE" = read-only ]; then
    # pgbench takes whole seconds.
    seconds=${TB_SECONDS%.*}
    [ "$seconds" = "$TB_SECONDS" ] || seconds=$((seconds + 1))
    pgbench "$@" --time "$seconds" --scale "$TB_BRANCHES" --file read-only.sql >"$TB_SCRATCH/report"
else
    # Nobody knows how long a checkpoint takes, so pgbench's own alarm is rung once it is over.
    pgbench "$@" --time 1000000 --builtin tpcb-like >"$TB_SCRATCH/report" &
    load=$!
    status=0
    run_sql --set "seconds=$TB_SECONDS" --set linger=on --file checkpoint.sql || status=$?
    kill -ALRM "$load" 2>/dev/null || :
    wait "$load"
    [ "$status" -eq 0 ] || exit "$status"
fi

# The third field of the log is a transaction's microseconds.
cut -d ' ' -f 3 "$TB_SCRATCH"/latencies.* | sort -n | awk -f report.awk "$TB_SCRATCH/report" -
