#!/bin/sh
# One trial as a closed loop.
set -eu
# shellcheck source-path=SCRIPTDIR
. ./client.sh

# wrk gives each thread as many connections, and drops the remainder. Better a few threads too many
# than a CPU without one.
threads=$((2 * $(nproc) - 1))
while [ $((connections % threads)) -ne 0 ]; do
    threads=$((threads - 1))
done

# shellcheck disable=SC3045  # dash has it
ulimit -n "$(ulimit -Hn)"
exec wrk --threads "$threads" --connections "$connections" --duration "$seconds" \
    --timeout $((seconds + 1)) --latency --script request.lua "$url"
