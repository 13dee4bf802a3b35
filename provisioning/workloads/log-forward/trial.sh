#!/bin/sh
# Ship the log through the arm, and wait for it at the sinks that this route leads to.
set -eu

case $TB_ROUTE in
    tls) first=0 sinks=1 ;;
    plain) first=1 sinks=1 ;;
    replicated) first=1 sinks=2 ;;
    *)
        echo "problem=there is no route '$TB_ROUTE'; use plain, tls or replicated"
        exit 2
        ;;
esac
exec tb-log-relay ship "${PREFIX:-/opt/twinbench}/share/logs/small/events.log" \
    "$TB_ARM_ADDRESS" 5514 "$first" "$sinks" 30
