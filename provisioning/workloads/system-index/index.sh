#!/bin/sh
# Share a trial's time among the kernel microbenchmarks, and print the geometric mean of their
# rates. compute makes no system calls and syscall-rate few, so they would only dilute it.
set -eu

set -- syscall context-switch pipe page-fault mmap fork exec file-copy epoll
TB_SECONDS=$(awk -v parts=$# 'BEGIN { printf "%.6f", ENVIRON["TB_SECONDS"] / parts }')
export TB_SECONDS

for name; do
    echo "name=$name"
    tb-micro "$name" || echo "problem=tb-micro ended with status $?"
done | awk -F = -v parts=$# '
    $1 == "name" { name = $2 }
    $1 == "problem" { print "problem=" name ": " substr($0, length("problem=") + 1) }
    $1 == "time" && $2 > 0 { print name "=" $2; logs += log(1e9 / $2); timed++ }
    END {
        if (timed == parts)
            printf "index=%.3f\n", exp(logs / parts)
        else
            printf "problem=only %d of %d benchmarks gave a time\n", timed, parts
    }'
