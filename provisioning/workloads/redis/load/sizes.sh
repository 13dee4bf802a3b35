# shellcheck shell=sh
# Replaces a 0 in TB_KEYS and TB_CONNECTIONS, and gives the steps that both servers need.
MEBIBYTE=1048576

if [ "$TB_KEYS" -eq 0 ]; then
    TB_KEYS=$((64 * MEBIBYTE / TB_VALUE_SIZE))
    TB_KEYS=$((TB_KEYS < 100000 ? TB_KEYS : 100000))
fi
# With a key, and with what an allocator adds in rounding up.
data_mebibytes=$((TB_KEYS * (TB_VALUE_SIZE * 5 / 4 + 128) / MEBIBYTE))

batch_bytes=$((TB_PIPELINE * TB_VALUE_SIZE))
if [ "$TB_CONNECTIONS" -eq 0 ]; then
    each=$((4 * MEBIBYTE / batch_bytes))
    each=$((each < 1 ? 1 : each < 64 ? each : 64))
    # A whole number for each vCPU, so that its servers or threads get equal shares.
    each=$((each * TB_ARM_VCPUS > 2048 ? 2048 / TB_ARM_VCPUS : each))
    TB_CONNECTIONS=$((each * TB_ARM_VCPUS))
fi
export TB_KEYS TB_CONNECTIONS

# require_memory MEBIBYTES WHAT PARAMETERS
require_memory() {
    while read -r name kibibytes _; do
        [ "$name" != MemAvailable: ] || break
    done </proc/meminfo
    [ "$1" -gt $((kibibytes / 1024)) ] || return 0
    echo "$2 need $1 MiB, and the arm has $((kibibytes / 1024)) MiB free." \
        "Give the arms more memory, or lower $3." >&2
    exit 1
}

check_data_fits() {
    require_memory $((data_mebibytes + 64)) "The keys" "keys or value_size"
}

# A server may hold a whole batch twice, as requests and as answers.
check_batches_fit() {
    require_memory $((2 * TB_CONNECTIONS * batch_bytes / MEBIBYTE)) "The requests in flight" \
        "connections, pipeline or value_size"
}

# fill PORT SERVERS: store every key once they all listen. If that fails, end the service.
fill() {
    listening="src $TB_ARM_ADDRESS and sport ge $1 and sport lt $(($1 + $2))"
    until [ "$(ss --no-header --listening --tcp --numeric "$listening" | wc -l)" -eq "$2" ]; do
        sleep 0.1
    done
    "$TB_SCRATCH/load" fill "$1" "$2" || kill 0
    : >"$TB_SCRATCH/filled"
}
