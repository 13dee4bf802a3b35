#!/bin/sh
# Prove that the trial compiled what it was asked to.
set -eu

cd "$TB_SCRATCH/build"
if [ "$TB_FILES" -eq 0 ]; then
    case $(bin/named/named -v) in
        "BIND 9"*) ;;
        *) echo "problem=the build made no named that runs" ;;
    esac
fi
while read -r target; do
    [ -s "lib/isc/.libs/${target%.lo}.o" ] || echo "problem=make left no object for $target"
done <"$TB_SCRATCH/targets"
