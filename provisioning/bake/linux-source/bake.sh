#!/bin/sh
# Keep the part of Debian's Linux source that the smallest x86 kernel needs, and prepare a sample
# of its files to compile without make, whose own probing takes far longer than one file.
set -eu

here=$PWD
share="${PREFIX:-/opt/twinbench}/share/linux-source"
rm -rf "$share"
mkdir -p "$share/tree" "$share/sample"

# Configuring reads every Kconfig file, also those of drivers that stay out.
sed 's|^|linux-source-*/|' kept.txt |
    tar -xf /usr/src/linux-source-*.tar.xz -C "$share/tree" --strip-components=1 \
        --wildcards --no-wildcards-match-slash --files-from=- \
        --wildcards-match-slash '*/Kconfig*' '*/Kbuild*' '*/Makefile*'

cd "$share/sample"
make -s -C ../tree O="$PWD" tinyconfig >/dev/null
xargs make -s -j "$(nproc)" <"$here/sample.txt"

# Each line of `commands` is an object's name and the command that makes it, without its output.
while read -r object; do
    name=${object##*/}
    sed -n "1{s|^savedcmd_[^ ]* := |$name |; s| -Wp,-MMD,[^ ]*||; s| -o $object | |; p}" \
        "${object%/*}/.$name.cmd" >>commands
    echo "$(sha256sum <"$object" | cut -d ' ' -f 1)  $name" >>digests
done <"$here/sample.txt"
