# shellcheck shell=sh
# Sets how many `clients` pgbench has.
clients=$TB_CLIENTS
if [ "$clients" -eq 0 ]; then
    clients=$((TB_ARM_VCPUS < 2 ? 8 : TB_ARM_VCPUS < 22 ? 4 * TB_ARM_VCPUS : 88))
fi
