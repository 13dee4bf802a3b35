import os
import shutil
import subprocess
import sys

import pytest
from click.shell_completion import ShellComplete

from twinbench import __version__
from twinbench.cli import main

# Each loads the script as the docs say, and prints what is offered for `twinbench run pv-`.
SHELLS = {
    "bash": """eval "$(twinbench completion bash)"; COMP_WORDS=(twinbench run pv-); COMP_CWORD=2
        _twinbench_completion twinbench; echo "${COMPREPLY[@]}" """,
    "zsh": """autoload compinit; compinit -uD; eval "$(twinbench completion zsh)"
        compadd() { print -l ${(P)@[-1]} }; words=(twinbench run pv-); CURRENT=3
        $_comps[twinbench]""",
    "fish": "twinbench completion fish | source; complete --do-complete 'twinbench run pv-'",
}


@pytest.fixture
def offered(twinbench, tmp_path):
    for name in ("runs/a1b2c3d4.db", "plans/mine.toml", "workloads/my-job/workload.toml"):
        (tmp_path / "home" / name).parent.mkdir(parents=True)
        (tmp_path / "home" / name).touch()
    for name in ("mine-too.toml", "mine; reboot.toml"):
        (tmp_path / name).touch()

    def offered(line):
        *words, typed = line.split(" ")
        items = ShellComplete(main.twinbench, {}, "twinbench", "").get_completions(words, typed)
        return [item.value if item.type == "plain" else f"({item.type})" for item in items]

    return offered


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("doc", ["doctor"]),
        ("run pti --scale s", ["smoke", "standard"]),
        ("run pv", ["pv-vs-hvm"]),
        ("check mine", ["mine", "mine-too.toml"]),
        ("run ../", ["(file)"]),
        ("compare a b -w my", ["my-job"]),
        ("compare a b -w fork sysc", ["syscall", "syscall-rate"]),
        ("compare --vary host_", ["host_cmdline", "host_kernel"]),
        ("compare --vary virt kvm xen-p", ["xen-pv", "xen-pvh"]),
        ("compare -w fork --vary devices e", ["emulated"]),
        ("compare --vary kernel 6.1 ./", ["(file)"]),
        ("compare --vary kernel 6.1 6.12 -w fork my", ["my-job"]),
        ("compare --vary kernel 6.1 6.12 --pr", ["--print-plan"]),
        ("run pti -w my", ["my-job"]),
        ("check pti -w fork my", ["my-job"]),
        ("bill -w my", ["my-job"]),
        ("workloads show my", ["my-job"]),
        ("attach ", ["last", "a1b2c3d4"]),
        ("resume a", ["a1b2c3d4"]),
        ("report last a", ["a1b2c3d4"]),
        ("report /mnt/", ["(file)"]),
    ],
)
def test_commands_options_and_names_complete(offered, line, names):
    assert offered(line) == names


@pytest.mark.parametrize("shell", SHELLS)
def test_the_real_shell_completes_a_plans_name(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    command = tmp_path / "twinbench"
    command.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m twinbench "$@"\n')
    command.chmod(0o755)
    env = dict.fromkeys(("HOME", "TWINBENCH_HOME"), str(tmp_path))
    env["PATH"] = f"{tmp_path}:{os.environ['PATH']}"
    shown = subprocess.check_output([shell, "-c", SHELLS[shell]], env=os.environ | env, text=True)
    assert shown.split() == ["pv-vs-hvm"]


def test_the_version_is_the_packages(twinbench):
    assert twinbench("--version") == (0, f"twinbench, version {__version__}\n", "")
