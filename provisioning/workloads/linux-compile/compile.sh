#!/bin/sh
# compile.sh prepare|build|verify: the three steps of a trial, of which only `build` is timed.
set -eu

share="${PREFIX:-/opt/twinbench}/share/linux-source"
out="$TB_SCRATCH/out"

kbuild() {
    make -s -C "$share/tree" O="$out" -j "$(nproc)" "$@"
}

prepare() {
    rm -rf "$out"
    mkdir "$out"
    [ "$TB_FILES" != all ] || kbuild tinyconfig >/dev/null
}

build() {
    if [ "$TB_FILES" = all ]; then
        kbuild vmlinux
    else
        cd "$share/sample"
        left=$TB_FILES
        while [ "$left" -gt 0 ] && read -r name command; do
            # The kernel's build wrote these commands, quoted for a shell.
            sh -c "exec $command -o \"\$0\"" "$out/$name"
            left=$((left - 1))
        done <commands
    fi
    echo operations=1
}

verify() {
    cd "$out"
    if [ "$TB_FILES" = all ]; then
        nm vmlinux | grep -q ' T start_kernel$' || echo "problem=the build left no linked kernel"
    else
        head -n "$TB_FILES" "$share/sample/digests" | sha256sum --check --quiet ||
            echo "problem=an object is missing, or differs from the one made with the image"
    fi
    rm -rf "$out"
}

case $1 in
prepare) prepare ;;
build) build ;;
verify) verify ;;
*) exit 2 ;;
esac
