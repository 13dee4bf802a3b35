# shellcheck shell=bash
# The distribution's packages.

APT_INSTALL=(apt-get install --yes --no-install-recommends --no-remove)

# missing_packages NAME...
missing_packages() {
    local installed name
    installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
    for name in "$@"; do
        grep -qxF "installed $name" <<<"$installed" || echo "$name"
    done | sort -u
}

offered_version() { apt-cache policy "$1" | sed -n 's/^ *Candidate: \([0-9]\)/\1/p'; }

is_offered() { [[ -n $(offered_version "$1") ]]; }

# xen_packages CAPABILITIES_FILE: what a dom0 needs besides. libvirt and Xen only recommend them.
xen_packages() {
    grep -qs control_d "$1" || return 0
    echo libvirt-daemon-driver-xen
    # Xen's back end for qcow2 disks, where the distribution has split it from qemu-system-x86.
    ! is_offered qemu-system-xen || echo qemu-system-xen
}

# prepare_apt NAME...: become root and refresh the lists, for the packages that need it.
prepare_apt() {
    can_become_root || fail "installing packages takes root, and sudo is missing or did not agree." \
        "Have root run this, then try again: apt-get update && ${APT_INSTALL[*]} $*"
    say "Refreshing the package lists."
    # One broken third-party source fails the update, yet the lists that matter may be fine.
    as_root apt-get update -qq || warn "apt-get update failed." "Going on with the lists at hand."
}

# describe_packages NAME...: apt's own figures, which count the dependencies.
describe_packages() {
    local name answer unknown=()
    if answer=$("${APT_INSTALL[@]}" --print-uris "$@" 2>&1); then
        grep -E 'newly installed|^Need to get|^After this operation' <<<"$answer" | sed 's/^/    /'
        return
    fi
    for name in "$@"; do
        is_offered "$name" || unknown+=("$name")
    done
    ((${#unknown[@]} == 0)) || fail "apt does not offer ${unknown[*]}." \
        "Check the network and apt's sources. On Ubuntu, run \`sudo add-apt-repository universe\`."
    fail "apt cannot install these packages:"$'\n'"$(tail <<<"$answer")" \
        "Run \`sudo apt-get --fix-broken install\`, then try again."
}

# install_packages AUTOSTART_LINK NAME...
install_packages() {
    local link=$1 was_enabled=false status=0
    shift
    as_root test -L "$link" && was_enabled=true
    # A new Ubuntu holds dpkg's lock for its own upgrades, and restarts services after an install.
    as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 "${APT_INSTALL[@]}" \
        -q -o DPkg::Lock::Timeout=600 -o Dpkg::Options::=--force-confold "$@" </dev/null || status=$?
    if ! $was_enabled && as_root test -L "$link"; then
        remove_default_network "$link"
    fi
    [[ " $* " != *" openssh-server "* ]] || turn_off_ssh_service
    ((status == 0)) || fail "apt-get could not install the packages." \
        "Mend what it reports above, then try again."
}

# Ubuntu's package turns on a NAT bridge with a DNS server, and has no switch against that.
# No guest uses it, so what our install turned on is turned off again.
remove_default_network() {
    as_root rm -- "$1"
    # This fails when the network never came up, which is as good.
    as_root virsh --connect qemu:///system net-destroy default &>/dev/null || true
    say "Turned off libvirt's default NAT network, which the install had turned on."
}

# The tests need only the program, and nobody asked for a way into this host.
turn_off_ssh_service() {
    local unit
    for unit in ssh.socket ssh.service; do
        as_root systemctl disable --now "$unit" &>/dev/null || true # not every host has both
    done
    say "Turned off the SSH service that came with openssh-server."
}

# check_debian_keys KEYRING: Debian 13's archive is signed with both of these keys.
check_debian_keys() {
    grep -qsaE 'Debian Archive Automatic Signing Key \((12/bookworm|13/trixie)\)' "$1" ||
        fail "$1 has no key for Debian 13's archive, so the guest image cannot be built." \
            "Use $SUPPORTED. Elsewhere, install debian-archive-keyring 2023.3 or later."
}
