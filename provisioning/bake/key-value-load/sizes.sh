# shellcheck shell=sh
# Replaces a 0 in TB_KEYS and TB_CONNECTIONS.
MEBIBYTE=1048576

if [ "$TB_KEYS" -eq 0 ]; then
    TB_KEYS=$((64 * MEBIBYTE / TB_VALUE_SIZE))
    TB_KEYS=$((TB_KEYS < 100000 ? TB_KEYS : 100000))
fi

batch_bytes=$((TB_PIPELINE * TB_VALUE_SIZE))
if [ "$TB_CONNECTIONS" -eq 0 ]; then
    each=$((4 * MEBIBYTE / batch_bytes))
    each=$((each < 1 ? 1 : each < 64 ? each : 64))
    # A whole number for each vCPU, so that its servers or threads get equal shares.
    each=$((each * TB_ARM_VCPUS > 2048 ? 2048 / TB_ARM_VCPUS : each))
    TB_CONNECTIONS=$((each * TB_ARM_VCPUS))
fi
export TB_KEYS TB_CONNECTIONS
