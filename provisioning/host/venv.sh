# shellcheck shell=bash
# The Python environment: the pinned libraries, and twinbench as an editable install.

PROJECT=$(realpath "$HERE/../..")
VENV=$(realpath --canonicalize-missing -- "${VENV:-$PROJECT/.venv}")
STAMP=$VENV/twinbench.stamp

# An environment holds absolute paths, so its place is one of its inputs: the first line.
venv_inputs() {
    say "$VENV" "$PROJECT"
    cat "$PROJECT/requirements.txt" "$PROJECT/pyproject.toml" | sha256sum
}

venv_is_ready() {
    [[ -x $VENV/bin/twinbench && -f $STAMP && $(<"$STAMP") == "$(venv_inputs)" ]] &&
        "$VENV/bin/python" -I -c 'import twinbench' 2>/dev/null
}

# Moving it, or upgrading the distribution's Python under it, breaks an environment for good.
venv_is_sound() {
    [[ ! -f $STAMP || $(head -n 1 "$STAMP") == "$VENV" ]] &&
        "$VENV/bin/python" -I -c 'import pip' 2>/dev/null
}

# The distribution's own comes first: its headers and its venv module are the ones installed.
find_python() {
    local python candidates=(/usr/bin/python3 python3)
    [[ -z ${PYTHON:-} ]] || candidates=("$PYTHON")
    for python in "${candidates[@]}"; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    fail "found no Python 3.11 or later (tried ${candidates[*]})." \
        "Use $SUPPORTED; 22.04 has Python 3.10. Or install one and name it, as in \`make setup PYTHON=python3.12\`."
}

# check_python_parts PYTHON: for one that apt's python3-dev and python3-venv do not complete.
check_python_parts() {
    "$1" -c 'import ensurepip, sysconfig; open(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null ||
        fail "$1 lacks its venv module or its headers." \
            "Install them: for python3.12, the packages are python3.12-venv and python3.12-dev."
}

# Making an environment empties its folder, whatever that holds.
check_venv_folder() {
    [[ -f $VENV/pyvenv.cfg || -z $(ls -A "$VENV" 2>/dev/null) ]] ||
        fail "$VENV exists, and is not a Python environment." "Remove it, or set VENV to a new folder."
}

create_venv() {
    local python
    python=$(find_python)
    check_venv_folder
    step "Creating the Python environment" "$python" -m venv --clear "$VENV" ||
        fail "$python could not create $VENV.$(end_of_log)" "Mend what it reports, then try again."
}

# pip_install WHAT ARGUMENT...
pip_install() {
    step "Installing $1" "$VENV/bin/python" -m pip install \
        --progress-bar off --disable-pip-version-check --no-input "${@:2}" ||
        fail "pip could not install into $VENV.$(end_of_log)" "Mend what it reports, then try again."
}

install_venv() {
    venv_is_sound || create_venv
    pip_install "the Python libraries" --requirement "$PROJECT/requirements.txt"
    # Without isolation, the build back end is the pinned one too.
    pip_install twinbench --no-deps --no-build-isolation --editable "$PROJECT"
    venv_inputs >"$STAMP"
}
