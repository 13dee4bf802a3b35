# shellcheck shell=bash
# What every step of set-up shares.

# shellcheck disable=SC2034  # the other files use it
HERE=$(dirname "$(realpath "${BASH_SOURCE[0]}")")

# shellcheck disable=SC2034
SUPPORTED="Debian 12 or later, or Ubuntu 24.04 or later"

say() { printf '%s\n' "$@"; }

warn() { printf 'Warning: %s\n%s\n' "$1" "$2" >&2; }

# fail CAUSE NEXT_STEP
fail() {
    printf 'Set-up failed: %s\n%s\n' "$1" "$2" >&2
    exit 1
}

has_program() { command -v "$1" >/dev/null; }

# The same folder as twinbench.paths.cache(), which cannot be asked before it is installed.
cache_folder() {
    local folder=${TWINBENCH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/twinbench}
    realpath --canonicalize-missing --no-symlinks -- "${folder/#\~/$HOME}"
}

is_root() { [[ $(id -u) == 0 ]]; }

can_be_asked() { [[ -t 0 && ! ${CI:-} =~ ^(true|1)$ ]]; }

# sudo may ask for a password only where someone can answer.
can_become_root() {
    is_root && return
    has_program sudo || return
    sudo --non-interactive true 2>/dev/null && return
    can_be_asked && sudo true
}

as_root() {
    if is_root; then "$@"; else sudo "$@"; fi
}
