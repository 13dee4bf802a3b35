"""The real command on a pseudo-terminal, and what it costs."""

import contextlib
import itertools
import operator
import os
import pty
import random
import select
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path
from typing import NamedTuple

from twinbench.model.status import Activity

TRIALS_A_SECOND = 6
TWINBENCH = (sys.executable, "-m", "twinbench")
_PATIENCE_SECONDS = 180


def as_installed(work):
    """An environment in which a first start leaves compiled modules, as installing does."""
    environment = {"PYTHONPYCACHEPREFIX": str(work / "compiled"), **os.environ}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    return environment | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    bytes_read: int


def spent_by(pid):
    """So far; the difference of two is what happened between them."""
    user, system = _proc(pid, "stat").rpartition(")")[2].split()[11:13]
    cpu_seconds = (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
    return Cost(time.perf_counter(), cpu_seconds, _field(pid, "io", "rchar"))


def peak_megabytes(pid):
    return _field(pid, "status", "VmHWM") * 1024 / 1e6


def _field(pid, file, name):
    return int(_proc(pid, file).partition(f"{name}:")[2].split()[0])


def _proc(pid, file):
    return Path(f"/proc/{pid}/{file}").read_text()


class Viewer:
    def __init__(self, process, terminal):
        self.process, self._terminal = process, terminal

    def press(self, keys):
        os.write(self._terminal, keys.encode())

    def sees(self, *words):
        """Waits until they have all been painted, and returns what was."""
        painted, deadline = b"", time.monotonic() + _PATIENCE_SECONDS
        while not all(word.encode() in painted for word in words):
            if time.monotonic() > deadline or self.process.poll() is not None:
                raise RuntimeError(f"No {words} in: {painted[-2000:].decode(errors='replace')}")
            painted += self._read(0.1)
        return painted

    def watch(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._read(left)

    def cost_of(self, action):
        before = spent_by(self.process.pid)
        action()
        return Cost(*map(operator.sub, spent_by(self.process.pid), before))

    @property
    def peak_megabytes(self):
        return peak_megabytes(self.process.pid)

    def _read(self, timeout):
        ready = select.select([self._terminal], [], [], timeout)[0]
        return os.read(self._terminal, 1 << 16) if ready else b""


def attached(run, work, *options, size=(120, 40)):
    return on_terminal([*TWINBENCH, "attach", run.path, *options], as_installed(work), size)


@contextlib.contextmanager
def on_terminal(command, environment, size=(120, 40)):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, size[::-1])
    process = subprocess.Popen(
        command,
        env=environment | {"COLUMNS": str(size[0]), "LINES": str(size[1])},
        start_new_session=True,
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
    )
    try:
        yield Viewer(process, ours)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        os.close(ours)
        os.close(theirs)


def watch_trials(run, viewer, seconds):
    """Stores the round's trials at a steady pace, each with the activity, as a runner does."""
    writer, spec = run.writer, run.spec
    trials = writer.trials(writer.complete_attempts()[0][1])
    attempt = writer.running_attempt()
    steps = itertools.islice(itertools.cycle(enumerate(trials)), len(writer.trials(attempt)), None)
    for done, trial in itertools.islice(steps, seconds * TRIALS_A_SECOND):
        count = spec.points[trial.point].sizing.trials
        activity = Activity(
            phase="measuring",
            detail=f"arm {trial.arm}, trial {trial.number + 1} of {count}",
            point=trial.point,
            arm=trial.arm,
            host_load=random.uniform(0.2, 0.3),
            steps_done=done,
            steps=len(trials),
        )
        writer.update(activity=activity)
        viewer.watch(1 / TRIALS_A_SECOND)
        trial = trial._replace(started=time.time(), steal=random.uniform(0, 0.01))
        writer.add_trial(attempt, trial.with_load("arm", random.uniform(0.8, 1)))
