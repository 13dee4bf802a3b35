#!/bin/sh
# usage: pace.sh before|after
#
# wrk polls during a TLS handshake, so with one for each request the driver always looks full. The
# workers have then set the pace if they were busy throughout.
set -eu
[ "$TB_TLS" -eq 1 ] && [ "$TB_KEEP_ALIVE" -eq 0 ] && [ "$TB_RATE" -eq 0 ] || exit 0

# Their mean CPU time, in hundredths of a second.
ticks=$(
    for worker in $(pgrep --parent "$(cat "$TB_SCRATCH/nginx.pid")"); do
        cat "/proc/$worker/stat"
    done | awk '{ sum += $14 + $15 } END { print int(sum / NR) }'
)
if [ "$1" = before ]; then
    echo "$ticks" >"$TB_SCRATCH/ticks"
    exit
fi

# shellcheck source-path=SCRIPTDIR
. ./client.sh
if [ $((ticks - $(cat "$TB_SCRATCH/ticks"))) -ge $((95 * seconds)) ]; then
    echo limited=0
fi
