"""`watch` in a process of its own, on a pseudo-terminal."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import termios

import pytest

from twinbench.errors import StoreError
from twinbench_tui.app import watch

WATCH = """
import pathlib, signal, sys
from twinbench_tui.app import watch
signal.signal(signal.SIGHUP, signal.SIG_IGN)
watch([pathlib.Path(sys.argv[1])], leave_when_done=True)
print("returned")
"""


def read_until(terminal, word):
    output = b""
    while word not in output:
        assert select.select([terminal], [], [], 60)[0], output
        output += terminal.read(65536)


@pytest.fixture
def watching(make_run):
    """The run, the viewer's process and its terminal. No signal tells it of a hang-up."""
    run = make_run()
    ours, theirs = os.openpty()
    termios.tcsetwinsize(ours, (24, 80))
    with contextlib.ExitStack() as stack:
        terminal = stack.enter_context(os.fdopen(ours, "r+b", buffering=0))
        command = [sys.executable, "-c", WATCH, run.path]
        process = stack.enter_context(
            subprocess.Popen(
                command, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True
            )
        )
        stack.callback(process.kill)
        os.close(theirs)
        read_until(terminal, b"Detach")
        yield run, process, terminal


def test_a_hang_up_ends_the_viewer_at_once(watching):
    _, process, terminal = watching
    terminal.close()
    assert process.wait(timeout=5) == -signal.SIGHUP


@pytest.mark.parametrize("cause", ["ctrl+c", "sigterm", "the run ends"])
def test_it_returns_with_the_terminal_restored(watching, cause):
    run, process, terminal = watching
    if cause == "ctrl+c":
        terminal.write(b"\x03")
    elif cause == "sigterm":
        process.terminate()
    else:
        run.end("finished")
    read_until(terminal, b"returned")
    assert process.wait(timeout=10) == 0
    assert termios.tcgetattr(terminal)[3] & termios.ECHO


def test_a_file_that_is_not_a_run_is_refused_before_anything_is_drawn(tmp_path):
    path = tmp_path / "notes.db"
    path.write_text("Not a database, and long enough for SQLite to say so. " * 4)
    with pytest.raises(StoreError, match=r"notes\.db"):
        watch([path], leave_when_done=False)


def test_watching_loads_neither_libvirt_nor_the_builds():
    code = "import sys, twinbench.cli.following, twinbench_tui.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"libvirt", "twinbench.build"}.isdisjoint(loaded)
