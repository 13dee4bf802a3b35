#!/bin/sh
# Start the gateway or the echo service: start.sh CLASS ADDRESS...
set -eu

# Each user holds two sockets in a gateway, and one in the echo service for every arm. Where the
# limit cannot go this high, the JVM still raises its own as far as it may.
# shellcheck disable=SC3045  # dash has it
ulimit -n 262144 2> /dev/null || true

[ "$TB_JIT" = full ] || set -- -XX:TieredStopAtLevel=1 "$@"
exec tb-gateway "$@"
