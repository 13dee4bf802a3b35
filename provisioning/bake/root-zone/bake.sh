#!/bin/sh
# Generate and sign a zone shaped like the root, and the queries that dnsperf asks of it.
set -eu

share="${PREFIX:-/opt/twinbench}/share/root-zone"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 generate.py "$work"
cd "$work"
# RSA keys of the root's size give answers of the root's size. They are thrown away afterwards.
dnssec-keygen -q -a RSASHA256 -b 2048 -f KSK . >/dev/null
dnssec-keygen -q -a RSASHA256 -b 2048 . >/dev/null
# Valid for 50 years: DNSSEC times wrap, so a signature cannot span more than 68.
dnssec-signzone -q -S -x -e "now+$((50 * 365 * 86400))" -o . -f root.zone unsigned.zone >/dev/null
# named loads the raw format without parsing, which shortens every boot of an emulated arm.
# The full integrity check would look the name servers up on the network.
named-compilezone -q -i local -F raw -o root.raw . root.zone

mkdir -p "$share"
install -m 644 root.zone root.raw queries.txt "$share"
