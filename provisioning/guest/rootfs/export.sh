#!/bin/sh
# Hand the host what it needs outside the disk. The build moves /export out of the root.
set -eu
dpkg-query --show > /export/packages.tsv
cp /usr/bin/busybox /export/busybox
cp /opt/twinbench/bin/tb-micro /export/tb-micro
cp /boot/vmlinuz-* /export/stock-kernel
cp /boot/initrd.img-* /export/stock-initramfs
for xen in /boot/xen-*-amd64.gz; do
    # QEMU's multiboot loader does not unpack.
    [ ! -e "$xen" ] || zcat "$xen" > /export/xen
done
chmod -R a+rX /export
