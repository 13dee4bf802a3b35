"""Set-up runs here as a copy, on a PATH where all that could change the machine is a fake."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.bench.viewing import on_terminal

PROJECT = Path(__file__).parents[2]
HARMLESS = """
    bash cat df dirname dpkg env grep head ls mkdir mktemp mv realpath rm sed sh sha256sum sort tail
    test touch tr true chmod wc
"""


class Sandbox:
    def __init__(self, root):
        self.root = root
        self.project = root / "my project"
        self.scripts = self.project / "provisioning/host"
        self.tools = root / "my cache/tools"
        self.log = self.tools.with_name("setup.log")
        self.bin = root / "bin"
        self.env = {
            "PATH": str(self.bin),
            "HOME": str(root),
            "ROOT": str(root),
            "TWINBENCH_CACHE": str(self.tools.parent),
            "TWINBENCH_PACKER_RELEASES": (root / "no-releases").as_uri(),
        }
        shutil.copytree(PROJECT / "provisioning/host", self.scripts)
        for name in ("pyproject.toml", "requirements.txt"):
            shutil.copy(PROJECT / name, self.project)
        self.bin.mkdir()
        (root / "calls").touch()
        self.allow(*HARMLESS.split())
        self.log_in("root")

    def allow(self, *names):
        for name in names:
            (self.bin / name).symlink_to(shutil.which(name))

    def fake(self, name, body="", *, logged=True):
        program = self.bin / name
        program.unlink(missing_ok=True)
        log = f'echo "{name} $*" >>"$ROOT/calls"' if logged else ""
        program.write_text(f"#!/bin/bash\n{log}\n{body}\n")
        program.chmod(0o755)
        return program

    def log_in(self, user, *, login_groups="", user_groups=""):
        body = f"""case $* in
            -u) echo {0 if user == "root" else 1000} ;;
            -un | -gn) echo {user} ;;
            -nG) echo {user} {login_groups} $JOINED ;;
            *) echo {user} {user_groups} ;;
        esac"""
        self.fake("id", body, logged=False)

    def give_sudo(self):
        self.fake("sudo", '[[ $1 != --non-interactive ]] || shift; "$@"')

    def calls(self, program):
        lines = (self.root / "calls").read_text().splitlines()
        return [line for line in lines if line.startswith(f"{program} ")]

    def step(self, file, command):
        """The arguments that run one function of set-up."""
        load = f'source "$0/common.sh"; source "$0/steps.sh"; source "$0/{file}"'
        return ["bash", "-euo", "pipefail", "-c", f"{load}; {command}", self.scripts]

    def run(self, arguments):
        return subprocess.run(
            arguments,
            cwd=self.root,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    def on_terminal(self, arguments):
        return on_terminal(arguments, self.env | {"TERM": "xterm"})

    def call(self, file, command):
        return self.run(self.step(file, command))

    def fake_python(self):
        """One whose environments are two empty files, and whose pip fails on request."""
        body = """case $* in
            "-m venv"*) rm -rf "$4"; mkdir -p "$4/bin"; touch "$4/pyvenv.cfg"
                cat "$0" >"$4/bin/python"; chmod +x "$4/bin/python" ;;
            "-m pip"*) echo Collecting click; [[ -z $PIP_FAILS ]] || exit 1
                touch "${0%/*}/twinbench"; chmod +x "${0%/*}/twinbench" ;;
        esac"""
        self.env["PYTHON"] = str(self.fake("python", body))


@pytest.fixture
def sandbox(tmp_path):
    return Sandbox(tmp_path)
