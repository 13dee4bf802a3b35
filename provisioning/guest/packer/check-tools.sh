#!/bin/sh
# Every tool must start in a real guest. The seed wrote the image definition's checks.
set -eu
PATH=/opt/twinbench/bin:$PATH
while read -r check; do
    echo "checking: $check"
    if ! output=$(sh -c "$check" 2>&1 < /dev/null); then
        echo "$output"
        exit 1
    fi
done < /run/twinbench-checks
