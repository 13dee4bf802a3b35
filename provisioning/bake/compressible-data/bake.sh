#!/bin/sh
# Generate the input of the gzip and 7zip workloads.
set -eu

share="${PREFIX:-/opt/twinbench}/share/compressible-data"
mkdir -p "$share"
python3 generate.py 32 >"$share/data"
