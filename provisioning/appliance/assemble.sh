#!/bin/sh
# On the host, under fakeroot: make disk.raw from the cached system in $1, without mounting anything.
# The work folder holds build/ (a copy of this folder), python/ (the controller) and opt/.
set -eu
mkdir root
tar -xf "$1" -C root --numeric-owner --preserve-permissions
rm -f root/etc/apt/apt.conf.d/99mmdebstrap root/etc/dpkg/dpkg.cfg.d/99mmdebstrap
cp -r build/files/. root/
chmod 755 root/usr/lib/twinbench/* root/usr/local/bin/*
mkdir root/data root/esp root/stick
mv opt root/opt/twinbench
sh build/choose-services.sh root/etc/systemd/system

# With the system's own Python. What a boot compiles is lost at the next.
libraries=root/usr/lib/python3/dist-packages
cp -r python/. "$libraries/"
(cd python && ls) | sed "s|^|$libraries/|" | env -u LD_PRELOAD PYTHONHOME="$PWD/root/usr" xargs \
    root/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2 --library-path root/usr/lib/x86_64-linux-gnu \
    root/usr/bin/python3 -s -P -m compileall -q -x twinbench/data/ -s root -p /

uuid=$(cat /proc/sys/kernel/random/uuid)
sh build/fill-esp.sh "$uuid"
cp root/usr/share/packages.tsv .

# The FAT partition comes first, since older systems show only a stick's first.
root_mib=$(($(du -sm root | cut -f1) * 21 / 20 + 128))
truncate -s "$((1 + 1024 + 512 + 1 + root_mib + 1024 + 1))M" disk.raw
sfdisk --quiet disk.raw << TABLE
label: gpt
start=1MiB, size=1024MiB, name=twinbench, type=EBD0A0A2-B9E5-4433-87C0-68B6B72699C7
size=512MiB, name=boot, type=C12A7328-F81F-11D2-BA4B-00A0C93EC93B
size=1MiB, name=bios, type=21686148-6449-6E6F-744E-656564454649
size=${root_mib}MiB, name=system
size=1024MiB, name=data
TABLE
# Some BIOSes boot only a disk with an active partition, and some UEFIs none whose protective entry
# is active. So the second entry is: active, of no type, and one sector long.
printf '\200\0\1\0\0\0\1\0\0\0\0\0\1\0\0\0' |
    dd of=disk.raw bs=1 seek=462 conv=notrunc status=none

make_fat() { # label, start in MiB, size in MiB, folder
    mkfs.vfat -F 32 -s 8 -n "$1" -h "$(($2 * 2048))" -C fat.img "$(($3 * 1024))" > /dev/null
    mcopy -s -i fat.img "$4"/* ::
    dd if=fat.img of=disk.raw bs=1M seek="$2" conv=sparse,notrunc status=none
    rm fat.img
}
mkdir build/stick/plans build/stick/workloads build/stick/kernels build/stick/microcode \
    build/stick/containers build/stick/reports
make_fat TWINBENCH 1 1024 build/stick
make_fat TB-BOOT 1025 512 build/esp
mke2fs -q -F -t ext4 -O ^has_journal -m 0 -L twinbench-system -U "$uuid" -d root \
    -E "nodiscard,offset=$((1538 << 20))" disk.raw "${root_mib}M"
mke2fs -q -F -t ext4 -m 0 -L twinbench-data -i 262144 \
    -E "nodiscard,offset=$(((1538 + root_mib) << 20)),lazy_itable_init=0" disk.raw 1024M
rm -rf root
