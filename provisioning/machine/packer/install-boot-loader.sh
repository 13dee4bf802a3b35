#!/bin/sh
# In place of the guest image's. An imported disk has no UEFI boot entry, hence --removable.
set -eu
set -- --locales= --fonts= --themes=
mountpoint -q /boot/efi || mount /boot/efi
grub-install "$@" --target=i386-pc /dev/vda
grub-install "$@" --target=x86_64-efi --uefi-secure-boot --removable --no-nvram
update-grub
umount /boot/efi
