#!/bin/sh
# Build tb-redis-load and tb-memcached-load, and install the scripts that their workloads share.
set -eu

prefix=${PREFIX:-/opt/twinbench}
mkdir -p "$prefix/bin" "$prefix/share/key-value-load"
for name in redis memcached; do
    gcc -std=c11 -D_GNU_SOURCE -O2 -march=x86-64 -mtune=generic -Wall -Wextra -Werror -I . \
        -s -o "$prefix/bin/tb-$name-load" "protocols/$name.c" ./*.c -lm
done
install -m 644 serving.sh sizes.sh "$prefix/share/key-value-load"
