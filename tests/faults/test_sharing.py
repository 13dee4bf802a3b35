"""Processes that want the same cores or the same folder of the cache."""

import subprocess
import sys

import pytest

# The queue is one per network namespace, so in its own this meets no real run.
ALONE = ("unshare", "--map-root-user", "--net")
TURNS = """
import subprocess, sys
from twinbench.progress import Update
from twinbench.service.building import build_between_runs

RUN = '''
import sys
from twinbench.machines.local_queue import take_turn
said = set()
def waiting(*_):
    said or print(sys.argv[1], "waits", flush=True)
    said.add(True)
with take_turn(sys.argv[1], "probe", waiting):
    print(sys.argv[1], "measures", flush=True)
    sys.stdin.read()
'''

def start(uri):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    run = subprocess.Popen([sys.executable, "-c", RUN, uri], **pipes)
    print(run.stdout.readline(), end="")
    return run

system, session = start("qemu:///system"), start("qemu:///session")
system.kill()
print(session.stdout.readline(), end="")

def progress(update):
    print(update.step.split(",")[0])
    session.kill()

build_between_runs(lambda _progress: print("found in the cache") or "image", progress)
build_between_runs(lambda progress: progress(Update("building")), progress)
"""

BUILD = """
import os, pathlib, sys
from twinbench.build.cache import build_once
def build(work, output):
    (output / f"first-half-{os.getpid()}").touch()
    print("building", flush=True)
    sys.stdin.readline()
    (output / f"second-half-{os.getpid()}").touch()
build_once(pathlib.Path(sys.argv[1]), build, lambda update: print(update.step, flush=True))
"""


def test_session_and_system_runs_and_their_builds_take_turns_and_a_killed_one_gives_way():
    if subprocess.run([*ALONE, "true"]).returncode:
        pytest.skip("this host allows no network namespace")
    said = subprocess.check_output([*ALONE, sys.executable, "-c", TURNS], text=True)
    assert said.splitlines() == [
        "qemu:///system measures",
        "qemu:///session waits",
        "qemu:///session measures",
        "found in the cache",
        "Waiting for the runs on this host to end",
        "building",
    ]


@pytest.mark.parametrize("first_is_killed", [False, True])
def test_two_builds_at_once_leave_the_whole_work_of_one(tmp_path, first_is_killed):
    def start():
        command = [sys.executable, "-c", BUILD, tmp_path / "thing"]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    with start() as first:
        assert first.stdout.readline() == "building\n"
        with start() as second:
            assert second.stdout.readline().startswith("Waiting for another build")
            first.kill() if first_is_killed else first.stdin.close()
            second.communicate()
    builder = (second if first_is_killed else first).pid
    found = {path.name for path in (tmp_path / "thing").iterdir()}
    assert (second.returncode, found) == (0, {f"first-half-{builder}", f"second-half-{builder}"})
