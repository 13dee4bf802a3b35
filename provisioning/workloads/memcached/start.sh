#!/bin/sh
# Start memcached and fill it. Not on port 11211, which a bare-metal arm may have in use.
set -eu
# shellcheck source=provisioning/bake/key-value-load/serving.sh
. "${PREFIX:-/opt/twinbench}/share/key-value-load/serving.sh"

# The hash table has its final size at once, or it would be rebuilt during the first trials.
power=16
while [ $((1 << power)) -lt "$TB_KEYS" ]; do
    power=$((power + 1))
done

fill 8311 1 memcached &
# The limit is generous, since memory is taken only as it is used.
exec memcached --user root --listen "$TB_ARM_ADDRESS" --port 8311 --threads "$(nproc)" \
    --memory-limit $((2 * mebibytes + 1024)) --disable-evictions --max-item-size 2m \
    --conn-limit 4096 --listen-backlog 4096 --extended "hashpower=$power"
