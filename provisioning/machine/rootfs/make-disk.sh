#!/bin/sh
# On the host, under fakeroot: turn rootfs.tar into a disk that BIOS and UEFI can both boot.
# The root partition comes last, so that it can grow. Arguments: its start and the disk's size, in MiB.
set -eu
mkdir root
tar -xf rootfs.tar -C root --numeric-owner --preserve-permissions
rm rootfs.tar
mv root/export export
rm -f root/etc/apt/apt.conf.d/99mmdebstrap root/etc/dpkg/dpkg.cfg.d/99mmdebstrap

esp_mib=$(($1 - 2)) root_mib=$(($2 - $1 - 1))
truncate -s "$2M" disk.raw
sfdisk --quiet disk.raw << TABLE
label: gpt
start=1MiB, size=1MiB, name=bios, type=21686148-6449-6E6F-744E-656564454649
size=${esp_mib}MiB, name=esp, type=uefi
size=${root_mib}MiB, name=root, type=linux
TABLE
mkfs.vfat -F 32 -s 1 -n TB-ESP -h 4096 -C esp.img "$((esp_mib * 1024))" > /dev/null
dd if=esp.img of=disk.raw bs=1M seek=2 conv=sparse,notrunc status=none
# Older hosts' pygrub and GRUB refuse a file system that has a checksum seed.
mke2fs -q -F -t ext4 -O ^metadata_csum_seed -L twinbench-root -d root \
    -E "nodiscard,offset=$(($1 << 20)),lazy_itable_init=0,lazy_journal_init=0" disk.raw "${root_mib}M"
rm -rf root esp.img
