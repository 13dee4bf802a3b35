#!/bin/sh
# Check the trial's hit ratio.
set -eu

check() {
    varnishstat -n "$TB_SCRATCH/varnish" -1 -I MAIN.cache_hit -I MAIN.cache_miss |
        awk -f hit-ratio.awk "$TB_SCRATCH/counters" -
}

# The counters can lag, as in before.sh, so only a second look can fail the trial.
if ! verdict=$(check); then
    sleep 1.2
    verdict=$(check) || :
fi
echo "$verdict"
