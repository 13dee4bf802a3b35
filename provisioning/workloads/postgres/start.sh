#!/bin/sh
# Start PostgreSQL, load pgbench's tables and stay until it ends.
set -eu
# shellcheck source-path=SCRIPTDIR
. ./connection.sh

setpriv --reuid postgres --regid postgres --clear-groups postgres -D "$TB_SCRATCH/data" &
server=$!
# Its children leave the process group, so only it can end them. The data needs no last checkpoint.
trap 'kill -QUIT "$server" 2>/dev/null && wait "$server"' EXIT
trap exit TERM

until run_sql --command '' 2>/dev/null; do
    kill -0 "$server" 2>/dev/null
    sleep 0.5
done
# The room left in each page lets updates stay in it, so the table does not grow between trials.
pgbench --initialize --quiet --scale "$TB_BRANCHES" --fillfactor 90
run_sql --file settle.sql
: >"$TB_SCRATCH/loaded"
wait "$server"
