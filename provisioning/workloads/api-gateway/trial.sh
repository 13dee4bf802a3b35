#!/bin/sh
# Play TB_USERS users for TB_SECONDS, rounded up: wrk takes whole seconds.
set -eu

seconds=${TB_SECONDS%.*}
[ "$seconds" = "$TB_SECONDS" ] || seconds=$((seconds + 1))

# wrk drops users that do not divide. Better a few threads too many than a CPU without one.
threads=$((2 * $(nproc) - 1))
while [ $((TB_USERS % threads)) != 0 ]; do
    threads=$((threads - 1))
done

# shellcheck disable=SC3045  # dash has it
ulimit -n $((TB_USERS + 256))
# No response can be later than the trial is long, so none is taken for a time-out.
exec wrk --latency --threads "$threads" --connections "$TB_USERS" --duration "$seconds" \
    --timeout $((seconds + 30)) --script users.lua "http://$TB_ARM_ADDRESS:8280/$TB_API" \
    -- $((TB_USERS / threads))
