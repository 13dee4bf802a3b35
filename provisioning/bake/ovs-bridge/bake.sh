#!/bin/sh
# Install tb-bridge, which the network workloads share.
set -eu

install -D -m 755 tb-bridge "${PREFIX:-/opt/twinbench}/bin/tb-bridge"
