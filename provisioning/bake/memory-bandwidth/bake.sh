#!/bin/sh
# Build tb-bandwidth. It is static so that a trial starts without the dynamic loader.
set -eu

bin="${PREFIX:-/opt/twinbench}/bin"
mkdir -p "$bin"
# -O3 vectorizes the loops, with the instructions that every x86-64 CPU model has.
gcc -std=c11 -D_GNU_SOURCE -O3 -march=x86-64 -mtune=generic -Wall -Wextra -Werror \
    -static -s -o "$bin/tb-bandwidth" bandwidth.c
