"""The way in, with a stand-in for ssh that runs the command here or fails as ssh does."""

import os
import sys
from unittest import mock

import pytest

from twinbench.errors import SshError
from twinbench.host.facts import read_facts
from twinbench.machines.ssh import login
from twinbench.machines.ssh.control import Control
from twinbench.machines.ssh.lease import Lease, Terms
from twinbench.machines.ssh.survey import survey_machine
from twinbench.process import run_program

PYTHONS = "python3", *(f"python3.{x}" for x in range(8, 15))
HERE = 'for last; do :; done; echo "Welcome!"; exec sh -c "$last"'


@pytest.fixture
def programs(tmp_path, monkeypatch):
    def programs(**scripts):
        for name, script in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    programs(
        ssh=HERE, id="echo 1000", sudo='shift; exec "$@"', python3=f'exec {sys.executable} "$@"'
    )
    return programs


def test_a_survey_needs_nothing_there_and_passes_a_talkative_login(programs):
    survey, here = survey_machine("ssh://nowhere.invalid"), read_facts()
    assert (survey.facts.kernel, survey.facts.cpu_flags) == (here.kernel, here.cpu_flags)
    assert sum(len(core.cpus) for core in survey.cores) == here.cpus
    assert "twinbench runs on" in survey.why_no_reboots[0]


@pytest.mark.parametrize("name", ["python3", "python3.8", "python3.10"])
def test_any_python_will_do_that_is_new_enough_also_one_built_for_an_old_glibc(programs, name):
    old = f'exec {sys.executable} -c "import sys; sys.version_info = 3, 6; $last"'
    bare = f'exec {sys.executable} -c "import os; del os.memfd_create, os.pidfd_open; $last"'
    script = 'while [ "$1" != -c ]; do shift; done; last=$2; '
    programs(**dict.fromkeys(PYTHONS, script + old) | {name: script + bare})
    assert survey_machine("ssh://nowhere.invalid").facts.kernel == read_facts().kernel


@pytest.mark.parametrize(
    ("scripts", "said", "may_pass"),
    [
        ({"ssh": "echo Connection refused >&2; exit 255"}, "Cannot reach .*refused", True),
        ({"ssh": "echo Host key verification failed. >&2; exit 255"}, "is not known here", False),
        ({"ssh": "echo HOST IDENTIFICATION HAS CHANGED! >&2; exit 255"}, "has changed", False),
        ({"sudo": "echo a password is required >&2; exit 1"}, "sudo did not let it in", False),
        (dict.fromkeys(PYTHONS, "exit 1"), "no Python 3.8", False),
    ],
)
def test_each_way_of_being_shut_out_has_its_own_message(programs, scripts, said, may_pass):
    programs(**scripts)
    with pytest.raises(SshError, match=said) as error:
        survey_machine("ssh://nowhere.invalid")
    assert (error.value.may_pass, bool(error.value.hint)) == (may_pass, True)


def test_an_image_and_its_layer_arrive_whole_and_sparse_and_only_once(programs, machine, tmp_path):
    start = f"import twinbench.remote.system as s; s.ROOT = s.Path({str(machine.root)!r}); "
    raw, image, sent = tmp_path / "disk.raw", tmp_path / "disk.qcow2", []
    raw.write_bytes(os.urandom(3 << 19) + bytes(8 << 20) + os.urandom(512) + bytes(1 << 20))
    run_program(["qemu-img", "convert", "-O", "qcow2", raw, image])
    layer = tmp_path / "layer.qcow2"
    run_program(["qemu-img", "create", "-f", "qcow2", "-F", "qcow2", "-b", image.name, layer])
    for disk, kind in ((layer, "qcow2"), (raw, "raw")):
        run_program(["qemu-io", "-f", kind, "-c", "write -P 7 1M 4k", disk])
    load = login._LOAD.replace("from twinbench", f"{start}from twinbench")
    with mock.patch.object(login, "_LOAD", load), Control("ssh://nowhere.invalid") as control:
        control.do("take", terms=Terms(run="a", runner="one").model_dump(), again=False)
        for _ in range(2):
            control.send_file(layer, "digest", sent.append, [image])
        arrived = machine.root / "var/lib/twinbench-machine/digest"
        assert arrived.read_bytes() == raw.read_bytes()
        assert sent.count(1) == 1 and arrived.stat().st_blocks * 512 < 3 << 20
        control.do("give_back", runner="one", may_reboot=False)


@pytest.mark.parametrize("may_reboot", [False, True])
def test_a_run_without_leave_does_not_reboot_out_of_another_runs_settings(may_reboot):
    lease = Lease("ssh://rack1", Terms(run="a", may_reboot=may_reboot), lambda: None, print)
    lease.token, lease._control = "f00d", mock.MagicMock()
    lease.give_back(patient=False)
    asked = [call.kwargs for call in lease.control.method_calls if call.args[:1] == ("give_back",)]
    assert [each["may_reboot"] for each in asked] == [may_reboot]
