# shellcheck shell=bash
# Access to the KVM device and to libvirt's system daemon, by way of their groups.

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

# libvirt_group ROOT: prints libvirt's group, where guests gain from it. Emulated ones do not.
libvirt_group() {
    [[ ${LIBVIRT_GROUP:-yes} == yes ]] && ! is_root || return 0
    if grep -qs control_d "$1/proc/xen/capabilities" ||
        { [[ -e $1/dev/kvm ]] && grep -qswE 'vmx|svm' "$1/proc/cpuinfo"; }; then
        echo libvirt
    fi
}

# lacks_group GROUP, which may be empty.
lacks_group() { [[ -n $1 ]] && ! login_is_in "$1" && ! user_is_in "$1"; }

# join_group GROUP LOSS: guests run without it too, so failing to is only a warning.
join_group() {
    local user
    user=$(id -un)
    if can_become_root && as_root usermod --append --groups "$1" "$user"; then
        say "make uses the new group at once. To run twinbench yourself, log in again first."
    else
        warn "could not add $user to the $1 group, so $2." \
            "Have root run: usermod --append --groups $1 $user"
    fi
}

# join_kvm_group DEVICE
join_kvm_group() {
    local group
    group=$(kvm_group "$1")
    lacks_group "$group" || return 0
    say "$(id -un) is not in the $group group, which $1 belongs to. Adding $(id -un) to it."
    join_group "$group" "guests may be emulated"
}

# announce_libvirt_group ROOT: before sudo is first asked, since that is where one can say no.
announce_libvirt_group() {
    lacks_group "$(libvirt_group "$1")" || return 0
    say "Set-up will add $(id -un) to the libvirt group, which gives guests a bridge and vhost." \
        "Its members can do all that root can, with no password." \
        "To stay out, stop now and export LIBVIRT_GROUP=no. Network workloads then measure a slower link."
}

# join_libvirt_group ROOT
join_libvirt_group() {
    local group
    group=$(libvirt_group "$1")
    ! lacks_group "$group" || join_group "$group" "guests get no bridge"
}

# exec_with_groups ROOT COMMAND...
exec_with_groups() {
    local group sockets=$1/run/libvirt new=() wanted=("$(kvm_group "$1/dev/kvm")")
    # Last, since util-linux's sg, which Debian 13 has, keeps only the last. The daemon has KVM too.
    if [[ -e $sockets/libvirt-sock || -e $sockets/virtqemud-sock || -e $sockets/virtxend-sock ]]; then
        wanted+=("$(libvirt_group "$1")")
    fi
    shift
    for group in "${wanted[@]}"; do
        if [[ -n $group ]] && ! login_is_in "$group" && user_is_in "$group"; then
            new+=("$group")
        fi
    done
    ((${#new[@]})) || exec "$@"
    # sg makes the group the primary one, and newuidmap, which the image build prefers to sudo,
    # refuses such a process. So one more sg restores the user's own group, where that keeps the
    # others as extra ones, as shadow's does.
    if [[ " $(sh -c "$(in_groups "id -nG" "${new[@]}" "$(id -gn)")") " == *" ${new[-1]} "* ]]; then
        new+=("$(id -gn)")
    fi
    exec sh -c "$(in_groups "exec ${*@Q}" "${new[@]}")"
}

# in_groups COMMAND GROUP...: prints a command that enters each group in turn, and runs COMMAND.
in_groups() {
    local last command=$1 groups=("${@:2}")
    for ((last = ${#groups[@]} - 1; last >= 0; last--)); do
        command="exec sg ${groups[last]@Q} -c ${command@Q}"
    done
    printf %s "$command"
}
