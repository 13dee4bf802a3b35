#!/bin/sh
# Stage one of a machine's image, inside the new root. The guest image lends it its services.
set -eu
cd /build
cp -r --no-preserve=ownership guest/files/. files/. /
sh guest/rootfs/services.sh
# Some are wanted from /usr, where those links stay.
for timer in /usr/lib/systemd/system/*.timer; do
    systemctl mask "${timer##*/}"
done
echo 'LABEL=TB-ESP /boot/efi vfat umask=077,nofail 0 0' >> /etc/fstab
mkdir -p /boot/efi /export
cp /boot/vmlinuz-* /export/stock-kernel
cp /boot/initrd.img-* /export/stock-initramfs
chmod -R a+rX /export
cd /
rm -rf /build
