#!/bin/sh
# Fetch each suite's current kernel from the mirror that the root itself came from.
# The packages are exported, not installed: guests boot them directly.
set -eu
release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)

while read -r suite; do
    echo "I: fetching the kernel of $suite"
    work=$(mktemp -d)
    mkdir -p "$work/lists/partial" "/export/kernels/$suite"
    case $suite in
        *-backports) sed -n "s/ $release / $suite /p" /etc/apt/sources.list ;;
        *) sed "s/ $release/ $suite/" /etc/apt/sources.list ;;
    esac > "$work/sources.list"
    set -- -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::State::Lists=$work/lists" \
        -o Dir::State::Status=/dev/null -o APT::Sandbox::User=root
    apt-get "$@" update --error-on=any
    # Newer kernels come split into a binary and a modules package.
    apt-cache "$@" depends --recurse --important linux-image-amd64 |
        grep -E '^linux-(image|binary|modules)-[0-9]' | grep -v -e -unsigned | sort -u > "$work/names"
    (cd "/export/kernels/$suite" && xargs apt-get "$@" download < "$work/names")
    rm -rf "$work"
done < kernel-suites
