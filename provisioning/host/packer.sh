# shellcheck shell=bash
# Packer and its qemu plugin. packer.sha256 pins the official releases by name and checksum.

export CHECKPOINT_DISABLE=1  # or every call asks HashiCorp for news

RELEASES=${TWINBENCH_PACKER_RELEASES:-https://releases.hashicorp.com}
TOOLS=$(cache_folder)/tools
OLDEST_PACKER=1.6.6
FIRST_WITHOUT_QEMU=1.10.0

# at_least VERSION OLDEST
at_least() { printf '%s\n' "$2" "$1" | sort --check=quiet --version-sort; }

# packer_version PROGRAM: prints nothing unless it is HashiCorp's.
packer_version() (
    # cracklib's packer waits for input, then writes files into the current folder.
    program=$(realpath --no-symlinks -- "$1")
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch" || exit
    { "$program" version </dev/null 2>/dev/null || true; } | sed -n 's/^Packer v\([0-9.]*\).*/\1/p'
)

# The program that the image build would run: the one fetched here, else the first on PATH.
first_packer() { PATH=$TOOLS:$PATH:/usr/local/sbin:/usr/sbin:/sbin type -P packer || true; }

# Prints that program, if it will do.
find_packer() {
    local program
    program=$(first_packer)
    if [[ -n $program ]] && at_least "$(packer_version "$program")" "$OLDEST_PACKER"; then
        echo "$program"
    fi
}

# has_qemu_builder PROGRAM
has_qemu_builder() (
    at_least "$(packer_version "$1")" "$FIRST_WITHOUT_QEMU" || exit 0
    # The image build looks only in our folder once there is one.
    [[ ! -d $TOOLS/plugins ]] || export PACKER_PLUGIN_PATH=$TOOLS/plugins
    [[ $("$1" plugins installed 2>/dev/null) == *packer-plugin-qemu* ]]
)

packer_is_ready() {
    local program
    program=$(find_packer)
    [[ -n $program ]] && has_qemu_builder "$program"
}

# pinned_version PRODUCT
pinned_version() { sed -n "s/.*  $1_\(.*\)_linux_amd64.zip$/\1/p" "$HERE/packer.sha256"; }

# fetch_release PRODUCT FOLDER: nothing is unpacked before its checksum is known to be right.
fetch_release() {
    local version archive address
    version=$(pinned_version "$1")
    archive=$1_${version}_linux_amd64.zip
    address=${RELEASES%/}/$1/$version/$archive
    step "Fetching $address" \
        curl --fail --location --silent --show-error --connect-timeout 30 --speed-time 60 \
        --output "$2/$archive" "$address" ||
        fail "could not fetch $address.$(end_of_log)" \
            "Try again, put Packer on PATH, or set TWINBENCH_PACKER_RELEASES to a mirror."
    grep -F "  $archive" "$HERE/packer.sha256" | (cd "$2" && sha256sum --check --status) ||
        fail "$archive does not match its pinned checksum, and was thrown away." \
            "Try again. If it happens again, do not trust $RELEASES or the way to it."
    unzip -q "$2/$archive" -d "$2/$1"
}

# Fetch whichever of Packer and its plugin is still missing. Each is made ready beside its place
# and then renamed, so that an interruption leaves nothing that looks finished.
install_packer() (
    mkdir -p "$TOOLS" || fail "cannot write to $TOOLS." "Set TWINBENCH_CACHE to another folder."
    staging=$(mktemp -d "$TOOLS/.partial.XXXXXX")
    trap 'rm -rf "$staging"' EXIT
    if [[ -z $(find_packer) ]]; then
        fetch_release packer "$staging"
        mv -f "$staging/packer/packer" "$TOOLS/packer"
    fi
    program=$(find_packer)
    [[ -n $program ]] || fail "$TOOLS/packer does not start." \
        "Set TWINBENCH_CACHE to a folder that programs may run from."
    if ! has_qemu_builder "$program"; then
        fetch_release packer-plugin-qemu "$staging"
        PACKER_PLUGIN_PATH=$staging/plugins "$program" plugins install \
            --path "$staging"/packer-plugin-qemu/packer-plugin-qemu* github.com/hashicorp/qemu \
            >"$staging/log" 2>&1 ||
            fail "$program refused its qemu plugin: $(<"$staging/log")" \
                "Upgrade that Packer, or take it off PATH so that set-up fetches its own."
        rm -rf "$TOOLS/plugins"
        mv "$staging/plugins" "$TOOLS/plugins"
    fi
)
