# shellcheck shell=bash
# Slow steps. They show that they are alive, and what they print goes into a log.

LOG=$(cache_folder)/setup.log
QUIET_SECONDS=30 # between signs of life where a line cannot be redrawn
lines_before_step=0

# step TITLE COMMAND...: returns the command's status.
step() {
    { mkdir -p "${LOG%/*}" && printf '\n== %(%F %T)T %s\n' -1 "$1" >>"$LOG"; } 2>/dev/null ||
        fail "cannot write to $LOG." "Set TWINBENCH_CACHE to another folder."
    lines_before_step=$(wc -l <"$LOG")
    say "$(clock) $1"
    # Nothing passes through this pipe. It closes when the command ends, however that happens.
    {
        "${@:2}" </dev/null >>"$LOG" 2>&1
        exit
    } | show_life "$2"
}

clock() { printf '[%d:%02d]' $((SECONDS / 60)) $((SECONDS % 60)); }

# step_output COUNT: the last lines of the latest step, without what would steer a terminal.
step_output() {
    tail -n "+$((lines_before_step + 1))" "$LOG" |
        LC_ALL=C sed -e 's/\r*$//; s/.*\r//; s/\x1b\[[0-9;?]*[a-zA-Z]//g; s/[[:cntrl:]]/ /g' -e '/^ *$/d' |
        tail -n "$1"
}

# To follow the cause in a warning or a failure.
end_of_log() {
    echo
    {
        # dpkg goes on with the other packages, so the cause can be far from the end.
        step_output +1 | head -n -15 | grep -m 1 -B 4 -A 1 '^dpkg: error' | sed '$a...' || true
        step_output 15
    } | sed 's/^/    /'
    echo "The whole log is $LOG"
}

# show_life PROGRAM: until its input ends.
show_life() (
    redraws=false shown=$SECONDS
    if [[ -t 2 && ${TERM:-dumb} != dumb ]]; then
        redraws=true
        trap 'printf "\r\e[K" >&2' EXIT
    fi
    while read -rt 1 _ || (($? > 128)); do
        $redraws || ((SECONDS - shown >= QUIET_SECONDS)) || continue
        latest=$(step_output 1)
        # Until the program has printed something, sudo may be asking for a password.
        [[ -n $latest || $1 != as_root ]] || ! $redraws || continue
        latest=${latest:-still going}
        if $redraws; then
            # With wrapping off, so that it is one line in a window of any width.
            printf '\r\e[K\e[?7l%s   %s\e[?7h' "$(clock)" "${latest:0:70}" >&2
        else
            say "$(clock)   ${latest:0:70}"
        fi
        shown=$SECONDS
    done
)
