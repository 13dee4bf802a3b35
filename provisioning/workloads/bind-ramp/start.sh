#!/bin/sh
# Serve the baked root zone on the arm's address alone. named must start no traffic of its own.
set -eu

cat >"$TB_SCRATCH/named.conf" <<CONF
options {
    directory "$TB_SCRATCH";
    pid-file none;
    session-keyfile none;

    // Not port 53, which a resolver may hold on a bare-metal arm.
    listen-on port 5300 { $TB_ARM_ADDRESS; };
    listen-on-v6 { none; };
    automatic-interface-scan no;

    recursion no;
    notify no;
    dnssec-validation no;
    allow-transfer { none; };
};

controls { };

zone "." {
    type primary;
    file "${PREFIX:-/opt/twinbench}/share/root-zone/root.raw";
    masterfile-format raw;
};
CONF

exec named -4 -g -c "$TB_SCRATCH/named.conf"
