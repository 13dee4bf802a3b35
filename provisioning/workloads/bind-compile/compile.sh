#!/bin/sh
# The timed part.
set -eu

if [ "$TB_FILES" -eq 0 ]; then
    set -- -C "$TB_SCRATCH/build" all
else
    set -- -C "$TB_SCRATCH/build/lib/isc"
    while read -r target; do
        set -- "$@" "$target"
    done <"$TB_SCRATCH/targets"
fi
echo operations=1
exec make --silent --jobs "$(nproc)" "$@"
