#!/bin/sh
# Compile and generate what the workloads need, then drop the compilers again.
set -eu
echo "I: baking tools and data"
xargs -r apt-get install --yes --no-install-recommends --mark-auto < build-packages
while read -r name; do
    (cd "bake/$name" && sh bake.sh)
done < bakes
apt-get autopurge --yes -o APT::AutoRemove::RecommendsImportant=false \
    -o APT::AutoRemove::SuggestsImportant=false
