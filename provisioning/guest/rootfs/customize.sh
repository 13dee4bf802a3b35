#!/bin/sh
# Stage one, inside the new root: runs at native speed, and is the last step with a network.
set -eu
cd /build
cp -r --no-preserve=ownership files/. /
mkdir /export
for step in bake kernels services export; do
    sh "rootfs/$step.sh"
done
cd /
rm -rf /build
