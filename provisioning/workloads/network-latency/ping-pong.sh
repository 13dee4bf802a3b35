#!/bin/sh
# Run sockperf's ping-pong test, and turn its report into name=number lines.
set -eu

# sockperf takes whole seconds, and leaves 0.9 of them out as warm-up and cool-down.
seconds=$((${TB_SECONDS%.*} + 1))
[ "$TB_PROTOCOL" = udp ] || set -- --tcp
# Without --no-rdtsc it would trust a CPU frequency that a guest may not know.
{
    sockperf ping-pong --ip "$TB_ARM_ADDRESS" --port 5203 --msg-size "$TB_SIZE" "$@" \
        --time "$seconds" --full-rtt --data-integrity --no-rdtsc 2>&1 ||
        echo "ERROR: sockperf ended with status $?"
} | awk '
    function after(label) { return substr($0, index($0, label) + length(label)) + 0 }

    /ERROR|No messages were received/ && !problem { problem = $0 }
    /\[Total Run\]/ { print "operations=" after("ReceivedMessages=") }
    /\[Valid Duration\]/ { print "observations=" after("ReceivedMessages=") }
    /# dropped messages/ {
        print "faults=" after("dropped messages =") + after("duplicated messages =") \
            + after("out-of-order messages =")
    }
    /Round trip is/ { print "closed_loop_mean=" $(NF - 1) }
    /percentile 99\.000 =/ { print "closed_loop_p99=" $NF }
    /percentile 50\.000 =/ { print "closed_loop_p50=" $NF; timed = 1 }
    { last = $0 }
    END {
        if (problem || !timed)
            print "problem=" (problem ? problem : "sockperf timed nothing: " last)
    }'
