#!/bin/sh
# Do what a service manager and udev would on a real host. twinbench starts libvirt by itself.
set -eu
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mkdir -p /var/lib/libvirt/images/twinbench
mount --bind /mnt/pool /var/lib/libvirt/images/twinbench
modprobe -a bridge tun
if [ "$1" = xen ]; then
    sh /run/payload/boot/xen/start-dom0 > /dev/null
    modprobe -a loop xen-netback
    # The emulated CPU matches none of libvirt's models until this feature is dropped.
    sed -i "/'sep'/d" /usr/share/libvirt/cpu_map/x86_qemu64.xml
else
    modprobe -a kvm_amd vhost_net virtio_balloon
    mkdir /dev/hugepages
    mount -t hugetlbfs hugetlbfs /dev/hugepages
    chgrp kvm /dev/kvm
    chmod 660 /dev/kvm
fi
