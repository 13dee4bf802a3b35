"""All that the TUI asks of a host, made up: no libvirt, no build, and real runners on local labs.

python -m tests.support.made_up_host [ARGUMENT...] is the `twinbench` command on such a host.
"""

import contextlib
import os
import shutil
import tempfile
import threading
import time
from pathlib import Path

import libvirt
import pytest

from tests.support.hosts import kvm_host, pretend_to_be_on
from tests.support.local_lab import LocalLab
from twinbench import paths
from twinbench.cli.main import main
from twinbench.execution.control import listen, serve_commands
from twinbench.execution.job import run_job
from twinbench.execution.queueing import wait_for_turn
from twinbench.execution.steering import Steering
from twinbench.machines import local_queue as turn
from twinbench.machines.libvirt import connection
from twinbench.model.image import Manifest
from twinbench.model.spec import StoredKernel
from twinbench.service import builder
from twinbench.service import starting as launch
from twinbench.service.doctor import host as checks
from twinbench.store.writer import RunWriter

FINDINGS = [
    checks.Check("ok", "libvirt", "qemu:///system: libvirt 11.3.0"),
    checks.Check("ok", "accelerator", "kvm"),
    checks.Check("ok", "images", "none yet; the first run builds one"),
    checks.Check("warning", "governor", "powersave", "Set it to performance."),
]
_MANIFEST = Manifest(
    name="base", inputs="", built="", seconds=0, packer="", kernels={}, digests={}, packages={}
)
_SYSCALL = """
title = "A stand-in for a system call"
trial.run = "echo time=${COST:-100}"
metrics = [{name = "time", unit = "ns"}]
scales.smoke = {trials = 2, warmup = 0}
scales.standard = {trials = 2, warmup = 0}
"""


def keep_from_libvirt(monkeypatch):
    def refuse(*_):
        raise AssertionError("a test reached for libvirt")

    monkeypatch.setattr(libvirt, "open", refuse)
    monkeypatch.setattr(connection, "start_system_daemons", refuse)
    monkeypatch.setattr(connection, "system_daemon_answers", refuse)
    monkeypatch.setattr(builder, "_COMMAND", ("false",))


class MadeUpHost:
    """TWINBENCH_HOME must be set. While `gate` is clear, guests hang before their next command."""

    def __init__(self, monkeypatch):
        self.gate, self.built, self._runners = threading.Event(), [], []
        self.gate.set()
        keep_from_libvirt(monkeypatch)
        # An address of its own gives it a queue that no real run shares.
        pretend_to_be_on(
            kvm_host(uri=f"qemu+ssh://made-up-{os.getpid()}.invalid/system"), monkeypatch
        )
        kernel = StoredKernel(folder="made-up", release="6.12.48+deb13-amd64")
        monkeypatch.setattr(turn, "POLL_SECONDS", 0.05)
        monkeypatch.setattr(checks, "examine", lambda *_, **__: FINDINGS)
        monkeypatch.setattr(builder.Builder, "run", lambda _, *given: self._build(*given))
        built = {"image": _MANIFEST.model_dump(), "kernels": {"default": kernel}}
        monkeypatch.setattr(launch, "with_cached", lambda spec, *_: spec.model_copy(update=built))
        monkeypatch.setattr(launch, "find_stored_image", lambda *_: None)
        monkeypatch.setattr(launch, "refuse_changed_host", lambda *_: None)
        monkeypatch.setattr(launch, "spawn_runner", self._spawn)
        folder = paths.home() / "workloads" / "syscall"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "workload.toml").write_text(_SYSCALL)

    def close(self):
        for steering, _ in self._runners:
            steering.submit("interrupt")
        self.gate.set()
        for _, thread in self._runners:
            thread.join()

    def _build(self, definition, progress, refresh=False):
        progress(f"Image {definition.name}, step 1 of 4: installing Debian", "I: [b]unpacking")
        time.sleep(0.05)
        self.built.append(definition.name)

    def _spawn(self, run_file, lock, *_places):
        stack = contextlib.ExitStack()
        stack.callback(os.close, os.dup(lock))
        writer = stack.enter_context(RunWriter(run_file))
        steering = Steering(writer)
        serve_commands(stack.enter_context(listen(run_file)), steering.submit)

        def run():
            with stack:
                run_job(writer, steering, self._open_lab)

        self._runners.append((steering, threading.Thread(target=run, daemon=True)))
        self._runners[-1][1].start()

    @contextlib.contextmanager
    def _open_lab(self, writer, steering):
        with wait_for_turn(writer, steering), tempfile.TemporaryDirectory() as name:
            agent = shutil.copytree(paths.AGENT, Path(name, "agent"))
            lab = LocalLab(Path(name), writer.spec, writer.files(), agent)
            lab.checkpoint, lab.on_request = steering.checkpoint, lambda _: self.gate.wait()
            yield lab


if __name__ == "__main__":
    MadeUpHost(pytest.MonkeyPatch())
    main()
