#!/bin/sh
set -eu

# wrk takes whole seconds.
seconds=${TB_SECONDS%.*}
[ "$seconds" = "$TB_SECONDS" ] || seconds=$((seconds + 1))

connections=$TB_CONNECTIONS
if [ "$connections" -eq 0 ]; then
    connections=$((TB_ARM_VCPUS < 2 ? 32 : TB_ARM_VCPUS < 24 ? 16 * TB_ARM_VCPUS : 384))
fi

# wrk gives each thread as many connections, and drops the remainder. Better a few threads too many
# than a CPU without one.
threads=$((2 * $(nproc) - 1))
while [ $((connections % threads)) -ne 0 ]; do
    threads=$((threads - 1))
done

url="http://$TB_ARM_ADDRESS:8180"
[ "$TB_TLS" -eq 0 ] || url="https://$TB_ARM_ADDRESS:8143"
exec wrk --threads "$threads" --connections "$connections" --duration "$seconds" \
    --timeout $((seconds + 1)) --latency --script mix.lua "$url"
