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
    # One broken third-party source fails the update, yet the lists that matter may be fine.
    step "Refreshing the package lists" as_root apt-get update -q ||
        warn "apt-get update failed.$(end_of_log)" "Going on with the lists at hand."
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
    # A refresh that reached no mirror still ends well, and says so only in the log.
    ((${#unknown[@]} == 0)) || fail "apt does not offer ${unknown[*]}.$(end_of_log)" \
        "Check the network and apt's sources. On Ubuntu, run \`sudo add-apt-repository universe\`."
    fail "apt cannot install these packages:"$'\n'"$(tail <<<"$answer")" \
        "Run \`sudo apt-get --fix-broken install\`, then try again."
}

# confirm_upgrades NAME...: new packages may need newer versions of some that the host has.
confirm_upgrades() {
    local answer listed
    # The version in brackets is the one that is installed.
    listed=$("${APT_INSTALL[@]}" --simulate "$@" | sed -n 's/^Inst \([^ ]*\) \[.*/\1/p' | sort -u) ||
        fail "apt cannot tell what it would upgrade." "Mend what it reports above, then try again."
    [[ -n $listed ]] || return 0
    listed="apt must also upgrade packages that this host already has:"$'\n'"  ${listed//$'\n'/ }"
    say "$listed" >&2
    can_be_asked || return 0
    # On the terminal that answers, since our output may be going into a log.
    [[ -t 2 ]] || say "$listed" >&0
    read -rp "Upgrade them? [y/N] " answer 2>&0 || echo >&2
    [[ ${answer,,} == y || ${answer,,} == yes ]] ||
        fail "the upgrades were declined, so nothing was installed." \
            "Try again when those packages may be upgraded, or use another host."
}

# install_packages AUTOSTART_LINK NAME...
install_packages() {
    local link=$1 was_enabled=false status=0
    shift
    as_root test -L "$link" && was_enabled=true
    # A new Ubuntu holds dpkg's lock for its own upgrades, and restarts services after an install.
    step "Installing the packages" \
        as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 "${APT_INSTALL[@]}" \
        -q -o DPkg::Lock::Timeout=600 -o Dpkg::Options::=--force-confold "$@" || status=$?
    if ! $was_enabled && as_root test -L "$link"; then
        remove_default_network "$link"
    fi
    [[ " $* " != *" openssh-server "* ]] || turn_off_ssh_service
    ((status == 0)) || fail "apt-get could not install the packages.$(end_of_log)" \
        "Mend what it reports, then try again."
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
