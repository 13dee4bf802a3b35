#!/bin/sh
# Start the servers and fill them.
set -eu
# shellcheck source=provisioning/bake/key-value-load/serving.sh
. "${PREFIX:-/opt/twinbench}/share/key-value-load/serving.sh"
# shellcheck source-path=SCRIPTDIR
. ./servers.sh

# Threads that poll on a shared CPU keep each other waiting, and a trial would measure only that.
if [ "$TB_IO_THREADS" -gt 1 ] && [ $((servers * TB_IO_THREADS)) -gt "$(nproc)" ]; then
    echo "The servers' io_threads need $((servers * TB_IO_THREADS)) vCPUs, and the arm has $(nproc)." \
        "Give the arms more vcpus, or lower io_threads or servers." >&2
    exit 1
fi

# Nothing is saved, and no connection is ever closed for being idle.
set -- valkey-server --bind "$TB_ARM_ADDRESS" --protected-mode no --dir "$TB_SCRATCH" --save '' \
    --tcp-keepalive 0 --tcp-backlog 4096 --maxclients 4000 --io-threads "$TB_IO_THREADS" \
    --loglevel warning

# Should one fail, the first ends too, so that the failure is seen at once.
for other in $(seq $((port + 1)) $((port + servers - 1))); do
    ("$@" --port "$other" || kill "$$") &
done
fill "$port" "$servers" redis &
exec "$@" --port "$port"
