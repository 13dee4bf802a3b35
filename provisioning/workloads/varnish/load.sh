#!/bin/sh
# One trial as a closed loop.
set -eu
# shellcheck source-path=SCRIPTDIR
. ./client.sh

# wrk takes whole seconds.
seconds=${TB_SECONDS%.*}
[ "$seconds" = "$TB_SECONDS" ] || seconds=$((seconds + 1))

# wrk gives each thread as many connections, and drops the remainder. Better a few threads too many
# than a CPU without one.
threads=$((2 * $(nproc) - 1))
while [ $((connections % threads)) -ne 0 ]; do
    threads=$((threads - 1))
done

exec wrk --threads "$threads" --connections "$connections" --duration "$seconds" \
    --timeout $((seconds + 1)) --latency --script mix.lua "$url"
