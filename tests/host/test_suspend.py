import fcntl
import os
import subprocess
import sys

import pytest

from twinbench.host import suspend

OWNER = """
import time
from twinbench.host.suspend import hold_off_suspend
with hold_off_suspend():
    print("inside", flush=True)
    time.sleep(60)
"""


@pytest.fixture
def inhibitor(tmp_path, monkeypatch):
    def install(body):
        program = tmp_path / "systemd-inhibit"
        program.write_text(f"#!/bin/sh\n{body}\n")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    return install


@pytest.fixture
def lock(tmp_path, inhibitor):
    """A systemd-inhibit that holds a file's lock for as long as its command runs."""
    path = tmp_path / "lock"
    inhibitor(f'while [ "${{1#--}}" != "$1" ]; do shift; done; exec flock {path} "$@"')
    with path.open("w") as file:
        yield file


def assert_held(lock):
    with pytest.raises(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def wait_for_release(lock):
    fcntl.flock(lock, fcntl.LOCK_EX)


@pytest.mark.timeout(30)
def test_the_lock_is_held_inside_and_released_after(host, lock):
    host.add_battery("Full")
    with suspend.hold_off_suspend(host.root) as warning:
        assert warning is None
        assert_held(lock)
    wait_for_release(lock)


@pytest.mark.timeout(30)
def test_killing_the_owner_releases_the_lock(lock):
    with subprocess.Popen([sys.executable, "-c", OWNER], stdout=subprocess.PIPE) as owner:
        try:
            assert owner.stdout.readline() == b"inside\n"
            assert_held(lock)
        finally:
            owner.kill()
    wait_for_release(lock)


@pytest.mark.parametrize("body", ["echo 'Access denied' >&2; exit 1", "exec sleep 60"])
def test_only_a_laptop_is_warned_when_the_lock_is_not_given(host, inhibitor, monkeypatch, body):
    monkeypatch.setattr(suspend, "_ANSWER_SECONDS", 0.1)
    inhibitor(body)
    with suspend.hold_off_suspend(host.root) as warning:
        assert warning is None
    host.add_battery("Full")
    with suspend.hold_off_suspend(host.root) as warning:
        assert "Keep the lid open" in warning


def test_a_laptop_without_systemd_is_warned(host, monkeypatch):
    monkeypatch.setattr(suspend, "find_program", lambda name: None)
    host.add_battery("Full")
    with suspend.hold_off_suspend(host.root) as warning:
        assert "Could not hold off suspend" in warning
