# shellcheck shell=sh
# What a start.sh needs. It sets the `mebibytes` that the data takes, and ends if the arm lacks them.
# shellcheck source=provisioning/bake/key-value-load/sizes.sh
. "${PREFIX:-/opt/twinbench}/share/key-value-load/sizes.sh"

# Allocators round sizes up, and a server may hold a batch both as it came and as it is stored.
mebibytes=$(((TB_KEYS * (TB_VALUE_SIZE * 5 / 4 + 128) + 2 * TB_CONNECTIONS * batch_bytes) / MEBIBYTE))
mebibytes=$((mebibytes + 64))
free=$(awk '/^MemAvailable:/ { print int($2 / 1024) }' /proc/meminfo)
if [ "$mebibytes" -gt "$free" ]; then
    echo "The keys and the requests in flight need $mebibytes MiB, and the arm has $free MiB free." \
        "Give the arms more memory, or lower keys, value_size, pipeline or connections." >&2
    exit 1
fi

# fill PORT SERVERS PROTOCOL: store every key once they all listen. If that fails, end the service.
fill() {
    listening="src $TB_ARM_ADDRESS and sport ge $1 and sport lt $(($1 + $2))"
    until [ "$(ss --no-header --listening --tcp --numeric "$listening" | wc -l)" -eq "$2" ]; do
        sleep 0.1
    done
    if "tb-$3-load" fill "$1" "$2"; then : >"$TB_SCRATCH/filled"; else kill "$$"; fi
}
