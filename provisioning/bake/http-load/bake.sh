#!/bin/sh
# Install tb-http-load, and the scripts that it gives to wrk.
set -eu

prefix=${PREFIX:-/opt/twinbench}
install -D -m 755 tb-http-load "$prefix/bin/tb-http-load"
install -D -m 644 -t "$prefix/share/http-load" ./*.lua
