#!/bin/sh
# A normal boot starts SSH and cloud-init, and nothing that would call out or serve.
set -eu
find /etc/systemd/system/multi-user.target.wants /etc/systemd/system/timers.target.wants \
    -type l ! -name ssh.service -delete
systemctl enable systemd-networkd.service
# Nothing needs the network to boot, and this would wait two minutes for one.
systemctl mask systemd-networkd-wait-online.service
# systemd would start these through its compatibility generator.
rm -f /etc/rc?.d/S*
rm -rf /etc/ssh/ssh_host_* /etc/bind/rndc.key /var/log/journal
echo twinbench > /etc/hostname
echo 'LABEL=twinbench-root / ext4 defaults 0 0' > /etc/fstab
: > /etc/resolv.conf
