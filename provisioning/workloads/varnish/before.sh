#!/bin/sh
# Fill the cache when the size is new, and note the counters.
set -eu

cached=
[ ! -f "$TB_SCRATCH/cached-size" ] || read -r cached <"$TB_SCRATCH/cached-size"
if [ "$cached" != "$TB_OBJECT_SIZE" ]; then
    curl --fail --fail-early --silent --show-error \
        "http://$TB_ARM_ADDRESS:8180/$TB_OBJECT_SIZE/hit/[0-99]" >/dev/null
    echo "$TB_OBJECT_SIZE" >"$TB_SCRATCH/cached-size"
    # A worker that is busy, or finds the lock taken, adds to the counters up to a second late.
    sleep 1.2
fi
varnishstat -n "$TB_SCRATCH/varnish" -1 -I MAIN.cache_hit -I MAIN.cache_miss >"$TB_SCRATCH/counters"
