#!/bin/sh
set -eu
# shellcheck source-path=SCRIPTDIR
. ./flows.sh

[ "$TB_IN_FLIGHT" -eq 0 ] || in_flight=$TB_IN_FLIGHT
# The threads share those queries, and the sockets of one that gets none stay silent.
threads=$((threads < in_flight ? threads : in_flight))
sockets=$((sockets < 16 * threads ? sockets : 16 * threads))
exec dnsperf -s "$TB_ARM_ADDRESS" -p 5300 -D -T "$threads" -c "$sockets" -q "$in_flight" \
    -t 1 -l "$TB_SECONDS" -d "${PREFIX:-/opt/twinbench}/share/root-zone/queries.txt"
