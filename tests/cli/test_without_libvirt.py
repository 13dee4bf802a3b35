"""The real command, where libvirt's binding or the library under it is missing."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.runs import MadeUpRun

NO_BINDING = "ModuleNotFoundError(\"No module named 'libvirt'\", name='libvirt')"
NO_LIBRARY = "ImportError('libvirt.so.0: cannot open shared object file', name='libvirtmod')"


@pytest.fixture
def without(tmp_path):
    def without(error, *arguments):
        (tmp_path / "libvirt.py").write_text(f"raise {error}")  # -m looks in this folder first
        return subprocess.run(
            [sys.executable, "-m", "twinbench", *arguments],
            cwd=tmp_path,
            env=os.environ | dict.fromkeys(("TWINBENCH_HOME", "TWINBENCH_CACHE"), str(tmp_path)),
            capture_output=True,
            text=True,
            check=False,
        )

    return without


def test_doctor_names_the_library_and_goes_on_to_the_rest(without):
    ended = without(NO_LIBRARY, "doctor", "--json")
    found = {each["name"]: each for each in json.loads(ended.stdout)["checks"]}
    assert (ended.returncode, found["libvirt"]["level"]) == (1, "problem")
    assert "libvirt.so.0" in found["libvirt"]["state"]
    assert {"programs", "build programs", "packer", "disk"} <= found.keys()


def test_a_run_says_what_to_install(without):
    ended = without(NO_BINDING, "run", "pti")
    assert (ended.returncode, "Traceback" in ended.stderr) == (1, False)
    assert "pip install --force-reinstall libvirt-python" in ended.stderr


def test_a_stored_run_still_reports(without, tmp_path):
    with MadeUpRun(tmp_path / "a1b2c3d4.db") as run:
        run.add_rounds(1)
        run.end()
    assert json.loads(without(NO_BINDING, "report", run.path, "--json").stdout)["rounds"] == 1


def test_a_plan_is_still_printed(without):
    words = "compare", "--vary", "kernel", "6.1", "6.10", "-w", "syscall", "--print-plan"
    ended = without(NO_BINDING, *words)
    assert (ended.returncode, 'kernel = "6.10"' in ended.stdout) == (0, True)
