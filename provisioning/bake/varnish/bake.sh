#!/bin/sh
# Compile the workload's VCL as varnishd would at each start, for the origin of each arm's link.
set -eu

share="${PREFIX:-/opt/twinbench}/share/varnish"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$share"

for link in $(seq 0 15); do
    origin=198.18.$link.1
    sed "s/ORIGIN/$origin/" cache.vcl > "$share/$origin.vcl"
    varnishd -C -j none -n "$work/$link" -f "$share/$origin.vcl" \
        -p "cc_command=(%D) && install -m 644 %o $share/$origin.so" 2> "$work/log" ||
        { tail "$work/log"; exit 1; }
    test -s "$share/$origin.so"
done
