#!/bin/sh
# On the host, under fakeroot: turn rootfs.tar into a partitioned disk without mounting anything.
set -eu
free_mib=$1
mkdir root
tar -xf rootfs.tar -C root --numeric-owner --preserve-permissions
rm rootfs.tar
mv root/export export
rm -f root/etc/apt/apt.conf.d/99mmdebstrap root/etc/dpkg/dpkg.cfg.d/99mmdebstrap

size_mib=$(($(du -sm root | cut -f1) * 11 / 10 + free_mib))
truncate -s "$((size_mib + 1))M" disk.raw
echo 'start=2048, type=83, bootable' | sfdisk --quiet disk.raw
# Tables are written now, or the guest's kernel would zero them during trials.
mke2fs -q -F -t ext4 -L twinbench-root -d root \
    -E offset=1048576,lazy_itable_init=0,lazy_journal_init=0 disk.raw "${size_mib}M"
rm -rf root
