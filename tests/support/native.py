"""Shipped workloads with their real servers, on this machine's loopback in place of guests."""

import contextlib
import fcntl
import json
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from tests.support.open_loop import Printed, pause
from twinbench import paths
from twinbench.plan.reader import read_plan
from twinbench.process import find_program, search_path
from twinbench.workloads.expansion import expand
from twinbench.workloads.ramps import at_its_rate
from twinbench.workloads.reading import read_trial


def skip_without(*programs):
    for program in programs:
        if find_program(program) is None:
            pytest.skip(f"{program} is not installed")


def bake(name, prefix):
    env = {"PATH": search_path(), "PREFIX": str(prefix)}
    subprocess.run(["sh", "bake.sh"], cwd=paths.DATA / "bake" / name, env=env, check=True)


@contextlib.contextmanager
def open_folder():
    """Unlike pytest's, one that a server can reach after it has dropped its privileges."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@contextlib.contextmanager
def serving(workload, prefix, **params):
    """The ports are fixed, so tests take turns."""
    with contextlib.ExitStack() as stack:
        lock = stack.enter_context(Path(tempfile.gettempdir(), "twinbench-test-ports").open("a"))
        fcntl.flock(lock, fcntl.LOCK_EX)
        arm = Arm(workload, prefix, stack.enter_context(open_folder()), params)
        point = arm.find_point({})
        for service in filter(None, (point.definition.backend, point.definition.server)):
            arm.prepare(service, point)
            if service.start:
                arm.server = stack.enter_context(arm.start(service, point))
        yield arm


class Arm:
    def __init__(self, workload, prefix, scratch, params):
        self._workload, self._params = workload, params
        self._env = {
            "PATH": f"{prefix}/bin:{search_path()}",
            "PREFIX": str(prefix),
            "TB_ARM_ADDRESS": "127.0.0.1",
            "TB_DRIVER_ADDRESS": "127.0.0.1",
            "TB_ARM_VCPUS": "2",
            "TB_SCRATCH": str(scratch),
        }
        self.server = None

    def find_point(self, params):
        written = "".join(f"{k} = {json.dumps(v)}\n" for k, v in (self._params | params).items())
        text = f"arms = {{a = {{}}, b = {{}}}}\n[[workloads]]\nname = {self._workload!r}\n{written}"
        [point] = expand(read_plan(text, "native.toml"), Path(), "standard").points
        return point

    def _shell(self, point, **env):
        folder = paths.DATA / "workloads" / self._workload
        return {"shell": True, "cwd": folder, "env": self._env | point.env | env, "text": True}

    def prepare(self, service, point):
        subprocess.run(service.prepare or ":", check=True, **self._shell(point))

    @contextlib.contextmanager
    def start(self, service, point):
        shell = self._shell(point)
        assert subprocess.call(service.ready, **shell) != 0
        with subprocess.Popen(service.start, start_new_session=True, **shell) as process:
            try:
                while subprocess.call(service.ready, **shell) != 0:
                    assert process.poll() is None
                    time.sleep(0.1)
                yield process
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)
                    process.wait()
                    os.killpg(process.pid, signal.SIGKILL)

    def run_trial(self, seconds, paused=None, **params):
        """Returns the reading and the output. `paused` is when the server stops, and how long.

        A rate in percent gives the trial that finds saturation.
        """
        point, is_pilot = at_its_rate(self.find_point(params), {})
        trial = point.definition.trial
        shell = self._shell(point, TB_SECONDS=str(seconds), **{"TB_RATE": "0"} if is_pilot else {})
        subprocess.run(trial.before or ":", check=True, **shell)
        with pause(self._list_processes, *paused) if paused else contextlib.nullcontext():
            done = subprocess.run(trial.run, capture_output=True, check=False, **shell)
        reading = read_trial(
            point.definition,
            status=done.returncode,
            stdout=done.stdout,
            stderr=done.stderr,
            elapsed=seconds,
            afterwards=subprocess.check_output(trial.after or ":", **shell),
        )
        assert reading.problem is None, done.stdout
        return reading.values, Printed(done.stdout)

    def _list_processes(self):
        pids = [self.server.pid]
        for pid in pids:
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                with contextlib.suppress(OSError):  # it has ended meanwhile
                    pids += map(int, children.read_text().split())
        return pids
