"""Whole commands, as processes, where what they write cannot be written."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.runs import MadeUpRun

COMMANDS = ["--help", "runs", "plans --json", "report last", "completion bash", "record --script"]
# Root would ignore modes.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)


@pytest.fixture
def twinbench(home, tmp_path):
    with MadeUpRun(home / "runs" / "a1b2c3d4.db") as run:
        run.add_rounds(2)
        run.end("stopped")

    def twinbench(words, stdout=subprocess.DEVNULL, **options):
        env = os.environ | {"TWINBENCH_HOME": str(home), "PYTHONUNBUFFERED": ""}
        command = [*AS_A_USER, sys.executable, "-m", "twinbench", *words.split()]
        ended = subprocess.run(
            command, stdout=stdout, stderr=subprocess.PIPE, env=env, cwd=tmp_path, **options
        )
        return ended.returncode, ended.stderr.decode()

    return twinbench


@pytest.mark.parametrize("words", COMMANDS)
def test_a_full_output_device_gets_a_message(twinbench, words):
    with Path("/dev/full").open("w") as full:
        status, said = twinbench(words, full)
    assert (status, len(said.splitlines())) == (1, 2)
    assert said.startswith("Error: ") and "No space left" in said


@pytest.mark.parametrize("words", [*COMMANDS, "report last -o /dev/stdout"])
def test_a_closed_pipe_ends_a_command_quietly(twinbench, words):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        assert twinbench(words, pipe) == (1, "")


@pytest.mark.parametrize("words", ["report last --format html --force -o", "copy last --force"])
def test_a_write_that_fails_half_way_leaves_the_old_file(twinbench, tmp_path, words):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (folder := tmp_path / "out").mkdir()
    (folder / "old").write_text("mine")
    (tmp_path / "home/runs").chmod(0o500)  # or SQLite would meet the limit first, with its log
    status, said = twinbench(f"{words} out/old", preexec_fn=limit)
    assert status and said.startswith("Error: Cannot ") and "out/old" in said
    assert [path.read_text() for path in folder.iterdir()] == ["mine"]


def test_a_report_that_is_read_only_is_not_replaced(twinbench, tmp_path):
    (tmp_path / "r").touch(0o444)
    status, said = twinbench("report last -o r")
    assert (status, (tmp_path / "r").read_text()) == (2, "")
    assert "Permission denied" in said


@pytest.mark.parametrize("mode", [0o500, 0o000])
@pytest.mark.parametrize("words", ["resume last", "workloads new job", "calibrate", "import t.csv"])
def test_a_home_that_cannot_be_written_gets_a_message(twinbench, home, tmp_path, words, mode):
    (tmp_path / "t.csv").write_text(
        "round,arm,workload,metric,value,better\n1,a,job,time,1,lower\n1,b,job,time,2,lower\n"
    )
    shutil.rmtree(home / "runs/.live")
    for folder in (home / "runs", home):
        folder.chmod(mode)
    status, said = twinbench(words)
    assert status in (1, 2) and "Traceback" not in said
    assert said.startswith("Error: ") and str(home) in said
