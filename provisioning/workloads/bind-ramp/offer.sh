#!/bin/sh
# Offer TB_RATE queries a second whatever becomes of them, or run a closed loop at rate 0.
set -eu
# shellcheck source-path=SCRIPTDIR
. ./flows.sh

# Sets `drops` to the datagrams that this machine has discarded for lack of buffer space.
count_drops() {
    snmp=$(cat /proc/net/snmp)
    # shellcheck disable=SC2086  # the last "Udp:" line holds the values; RcvbufErrors is the fifth
    set -- ${snmp##*Udp:}
    drops=$5
}

if [ "$TB_RATE" -eq 0 ]; then
    set -- -T "$threads" -c "$sockets" -q $((in_flight > 100 ? in_flight : 100))
else
    # A thread of dnsperf spaces queries by whole microseconds and has 65,536 query IDs. At 20,000
    # a second, it is within 2% of an even pace and never has to wait for a free ID.
    needed=$(((TB_RATE + 19999) / 20000))
    threads=$((needed > threads ? needed : threads))
    threads=$((threads < TB_RATE ? threads : TB_RATE))
    # By default the sender spins between queries, which delays the receiver on a small driver.
    set -- -Q "$TB_RATE" -T "$threads" -c $((threads * ((threads + sockets - 1) / threads))) \
        -q $((threads * 65536)) -O qps-threshold-wait=1 -O latency-histogram
fi

count_drops
earlier_drops=$drops
report=$(dnsperf -s "$TB_ARM_ADDRESS" -p 5300 -D -l "$TB_SECONDS" -t "$TB_LOST_AFTER" "$@" \
    -O suppress=timeouts,unexpected -d "${PREFIX:-/opt/twinbench}/share/root-zone/queries.txt")
count_drops

awk -v drops=$((drops - earlier_drops)) -v lost_after="$TB_LOST_AFTER" -f report.awk <<REPORT
$report
REPORT
