#!/bin/sh
# Remove all that identifies this boot or lets its builder in.
set -eu
rm -rf /var/lib/cloud /var/log/cloud-init* /root/.ssh /etc/ssh/ssh_host_* \
    /var/lib/systemd/random-seed /var/lib/systemd/credential.secret /var/lib/dbus/machine-id
# The running id may be mounted over the file. Empty, not absent: absent would enable every service.
umount /etc/machine-id 2> /dev/null || true
: > /etc/machine-id

if grep -v '^[^:]*:[!*]' /etc/shadow; then
    echo "an account has a usable password"
    exit 1
fi
# Deleted keys must not linger in free blocks.
sync
fstrim /
