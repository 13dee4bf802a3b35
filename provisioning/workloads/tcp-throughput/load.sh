#!/bin/sh
set -eu

streams=$TB_STREAMS
if [ "$streams" -eq 0 ]; then
    # Two to a vCPU fill the arm while each of the driver's threads has time to spare.
    streams=$((TB_ARM_VCPUS > 1 ? 2 * TB_ARM_VCPUS : 1))
fi

# iperf3 takes whole seconds, and 0 would mean no end.
seconds=${TB_SECONDS%.*}
[ "$TB_DIRECTION" = receive ] || set -- --reverse
exec iperf3 --client "$TB_ARM_ADDRESS" --port 5201 --json --interval 0 "$@" \
    --parallel $((streams < 128 ? streams : 128)) --time $((seconds > 0 ? seconds : 1))
