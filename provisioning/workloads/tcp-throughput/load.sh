#!/bin/sh
set -eu

streams=$TB_STREAMS
if [ "$streams" -eq 0 ]; then
    # With a single stream, the driver's thread is as likely to be full as the arm's.
    cpus=$(nproc)
    streams=$((cpus > TB_ARM_VCPUS ? cpus : TB_ARM_VCPUS))
fi

# iperf3 takes whole seconds, and 0 would mean no end.
seconds=${TB_SECONDS%.*}
[ "$TB_DIRECTION" = receive ] || set -- --reverse
exec iperf3 --client "$TB_ARM_ADDRESS" --port 5201 --json --interval 0 "$@" \
    --parallel $((streams < 128 ? streams : 128)) --time $((seconds > 0 ? seconds : 1))
