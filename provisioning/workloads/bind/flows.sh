# shellcheck shell=sh disable=SC2034
# Sets dnsperf's `sockets` and `threads`, and the queries that a closed loop keeps `in_flight`.
#
# Cards and named share queries among their CPUs by a hash of the source port, so an even load takes
# many sockets. A thread of dnsperf polls all of its own after each answer, so it must have few.
sockets=8 threads=1
if [ "$TB_ARM_VCPUS" -gt 1 ]; then
    threads=$((TB_ARM_VCPUS < 28 ? 2 * TB_ARM_VCPUS : 56)) # it may open 1,024 files
    sockets=$((16 * threads))
fi
# More than 128 can overflow the default buffer of one of named's sockets.
in_flight=$((TB_ARM_VCPUS < 4 ? 32 * TB_ARM_VCPUS : 128))
