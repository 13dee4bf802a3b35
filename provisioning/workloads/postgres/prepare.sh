#!/bin/sh
# Copy the baked cluster to the disk, and configure it.
set -eu
# shellcheck source-path=SCRIPTDIR
. ./connection.sh

data="$TB_SCRATCH/data"
rm -rf "$data" "$TB_SCRATCH/loaded"
cp -a "${PREFIX:-/opt/twinbench}/share/postgres/cluster" "$data"

cat >"$data/pg_hba.conf" <<CONF
host postgres postgres $TB_ARM_ADDRESS/32 trust
host postgres postgres $TB_DRIVER_ADDRESS/32 trust
CONF

cat >>"$data/postgresql.conf" <<CONF
listen_addresses = '$TB_ARM_ADDRESS'
port = $PGPORT
unix_socket_directories = ''
shared_buffers = 256MB
# Checkpoints and vacuums happen at the same place in each trial, not by the clock.
checkpoint_timeout = 1d
autovacuum = off
log_checkpoints = off
CONF
