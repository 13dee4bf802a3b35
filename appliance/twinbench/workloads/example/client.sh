#!/bin/sh
# One trial: fetch the page for $TB_SECONDS, then print what workload.toml asks for.
set -eu

# Ten requests to a process, so that starting the client is not most of what is measured.
url="http://$TB_ARM_ADDRESS:8080/page"
set -- "$url" "$url" "$url" "$url" "$url" "$url" "$url" "$url" "$url" "$url"

limit_ms=$(awk 'BEGIN { printf "%d", ENVIRON["TB_SECONDS"] * 1000 }')
started_ms=$(date +%s%3N)
requests=0 received=0 elapsed_ms=0
while [ "$elapsed_ms" -le "$limit_ms" ]; do
    received=$((received + $(busybox wget -q -O - "$@" | wc -c)))
    requests=$((requests + $#))
    elapsed_ms=$(($(date +%s%3N) - started_ms))
done

# Whole numbers would be too coarse for a slow server, and sh has no others.
echo "$requests $elapsed_ms" | awk '{ print "throughput=" $1 * 1000 / $2 }'
echo "requests=$requests"
echo "missing_bytes=$((requests * TB_PAGE_SIZE - received))"
