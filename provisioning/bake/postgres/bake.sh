#!/bin/sh
# Make the empty cluster that each arm copies.
set -eu

prefix="${PREFIX:-/opt/twinbench}"
cluster="$prefix/share/postgres/cluster"
programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)

# Debian's commands of these names are Perl wrappers, which take seconds to start under emulation.
mkdir -p "$prefix/bin" "$prefix/share/postgres"
ln -sf "$programs/postgres" "$programs/pgbench" "$programs/psql" "$prefix/bin"

install -d -o postgres -g postgres -m 700 "$cluster"
cd /
TZ=UTC setpriv --reuid postgres --regid postgres --clear-groups \
    "$programs/initdb" --no-sync --no-locale --encoding UTF8 --auth reject "$cluster" >/dev/null
