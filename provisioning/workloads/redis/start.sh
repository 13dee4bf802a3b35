#!/bin/sh
# Start the servers and fill them.
set -eu
# shellcheck source-path=SCRIPTDIR
. ./load/sizes.sh
# shellcheck source-path=SCRIPTDIR
. ./servers.sh

check_data_fits
# Nothing is saved, and no connection is ever closed for being idle.
set -- valkey-server --bind "$TB_ARM_ADDRESS" --protected-mode no --dir "$TB_SCRATCH" --save '' \
    --tcp-keepalive 0 --tcp-backlog 4096 --maxclients 4000 --io-threads "$TB_IO_THREADS" \
    --loglevel warning

# Should one end, all do, so that the failure is seen at once.
for other in $(seq $((port + 1)) $((port + servers - 1))); do
    ("$@" --port "$other" || kill 0) &
done
fill "$port" "$servers" &
exec "$@" --port "$port"
