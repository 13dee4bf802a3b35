# shellcheck shell=bash
# Access to the KVM device, by way of its group.

# kvm_group DEVICE: prints the group that an ordinary user needs for it, if there is one.
kvm_group() {
    local mode group
    [[ -e $1 ]] && ! is_root || return 0
    read -r mode group < <(stat --format='%A %G' "$1")
    # Root's group gives far more than KVM, so nobody is put in it.
    if [[ $mode == ????rw* && $mode != ???????rw* && $group != root && $group != UNKNOWN ]]; then
        echo "$group"
    fi
}

# The user database and this login differ from the moment of joining until the next login.
user_is_in() { [[ " $(id -nG "$(id -un)") " == *" $1 "* ]]; }
login_is_in() { [[ " $(id -nG) " == *" $1 "* ]]; }

# join_kvm_group DEVICE: guests run without KVM too, so failing to is only a warning.
join_kvm_group() {
    local group user
    group=$(kvm_group "$1")
    if [[ -z $group ]] || login_is_in "$group" || user_is_in "$group"; then
        return
    fi
    user=$(id -un)
    say "$user is not in the $group group, which $1 belongs to. Adding $user to it."
    if can_become_root && as_root usermod --append --groups "$group" "$user"; then
        say "make uses the new group at once. To run twinbench yourself, log in again first."
    else
        warn "could not add $user to the $group group, so guests may be emulated." \
            "Have root run: usermod --append --groups $group $user"
    fi
}

# exec_with_kvm DEVICE COMMAND...
exec_with_kvm() {
    local group
    group=$(kvm_group "$1")
    shift
    if [[ -z $group ]] || login_is_in "$group" || ! user_is_in "$group"; then
        exec "$@"
    fi
    # sg makes the group the primary one, and newuidmap, which the image build prefers to sudo,
    # refuses such a process. So a second sg restores the user's own group, where that keeps the
    # first as an extra one: shadow's sg does, but not util-linux's, which Debian 13 has.
    local own back command="exec ${*@Q}"
    own=$(id -gn)
    back="exec sg ${own@Q} -c"
    if [[ " $(sg "$group" -c "$back 'id -nG'") " == *" $group "* ]]; then
        command="$back ${command@Q}"
    fi
    exec sg "$group" -c "$command"
}
