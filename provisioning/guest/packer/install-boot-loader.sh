#!/bin/sh
# Measurement boots load the kernel directly; this lets the disk boot by itself too.
set -eu
grub-install --locales= --fonts= --themes= /dev/vda
update-grub
