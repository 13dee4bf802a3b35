#!/bin/sh
set -eu

# wrk takes whole seconds.
seconds=${TB_SECONDS%.*}
[ "$seconds" = "$TB_SECONDS" ] || seconds=$((seconds + 1))

# wrk gives each thread as many connections, and drops the remainder.
threads=$(nproc)
while [ $((TB_CONNECTIONS % threads)) -ne 0 ]; do
    threads=$((threads - 1))
done

url="http://$TB_ARM_ADDRESS:8180"
[ "$TB_TLS" -eq 0 ] || url="https://$TB_ARM_ADDRESS:8143"
exec wrk --threads "$threads" --connections "$TB_CONNECTIONS" --duration "$seconds" \
    --timeout $((seconds + 1)) --latency --script mix.lua "$url"
