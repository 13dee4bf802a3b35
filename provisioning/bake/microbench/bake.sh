#!/bin/sh
# Build tb-micro. It is static so that a trial starts without the dynamic loader.
set -eu

bin="${PREFIX:-/opt/twinbench}/bin"
mkdir -p "$bin"
# The image may run on any x86-64 CPU model, not only on the one that built it.
gcc -std=c11 -D_GNU_SOURCE -O2 -march=x86-64 -mtune=generic -Wall -Wextra -Werror \
    -static -s -o "$bin/tb-micro" ./*.c
