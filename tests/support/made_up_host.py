"""All that the TUI asks of a host, made up: no libvirt, no build, and real runners on local labs.

python -m tests.support.made_up_host [ARGUMENT...] is the `twinbench` command on such a host.
"""

import contextlib
import os
import threading
import time

import pytest

from tests.support.cache import booting_from, cache_image, cache_kernel
from tests.support.hosts import MadeUpBackend, kvm_host
from tests.support.local_lab import open_local_lab
from twinbench import paths
from twinbench.cli.main import main
from twinbench.execution.control import listen, serve_orders
from twinbench.execution.job import run_job
from twinbench.execution.queueing import wait_for_turn
from twinbench.execution.steering import Steering
from twinbench.machines import local_queue
from twinbench.model.requests import Order
from twinbench.planning import proposal
from twinbench.progress import Update
from twinbench.service import builder, starting
from twinbench.service.doctor import checks
from twinbench.store.writer import RunWriter

FINDINGS = [
    checks.Check("ok", "libvirt", "qemu:///system: libvirt 11.3.0"),
    checks.Check("ok", "accelerator", "kvm"),
    checks.Check("ok", "images", "none yet; the first run builds one"),
    checks.Check("warning", "governor", "powersave", "Set it to performance."),
]


_SYSCALL = """
title = "A stand-in for a system call"
trial.run = "echo time=${COST:-100}"
metrics = [{name = "time", unit = "ns"}]
scales.smoke = {trials = 2, warmup = 0}
scales.standard = {trials = 2, warmup = 0}
"""


def keep_from_libvirt(monkeypatch):
    def refuse(_uri):
        raise AssertionError("a test reached for a host")

    MadeUpBackend(refuse).register(monkeypatch)
    monkeypatch.setattr(builder, "_COMMAND", ("false",))


class MadeUpHost:
    """TWINBENCH_HOME must be set. While `gate` is clear, guests hang before their next command."""

    def __init__(self, monkeypatch):
        self.gate, self.built, self._runners = threading.Event(), [], []
        self.gate.set()
        monkeypatch.setattr("twinbench.execution.host_watch._STEAL_LIMIT", 1)  # of this machine
        # An address of its own gives it a queue that no real run shares.
        host = kvm_host(uri=f"qemu+ssh://made-up-{os.getpid()}.invalid/system")
        self.backend = MadeUpBackend(host, self._open_lab).register(monkeypatch)
        monkeypatch.setattr(local_queue, "POLL_SECONDS", 0.05)
        monkeypatch.setattr(checks, "examine", lambda *_, **__: FINDINGS)
        monkeypatch.setattr(builder.Builder, "run", lambda _, *given: self._build(*given))
        built = booting_from(cache_image("a"), cache_kernel("b"))
        monkeypatch.setattr(proposal, "find_build", lambda *_: built)
        monkeypatch.setattr(starting, "spawn_runner", self._spawn)
        folder = paths.home() / "workloads" / "syscall"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "workload.toml").write_text(_SYSCALL)

    def close(self):
        for steering, _ in self._runners:
            steering.submit(Order("interrupt"))
        self.gate.set()
        for _, thread in self._runners:
            thread.join()

    def _build(self, definition, progress, refresh=False):
        step = f"Image {definition.name}, step 1 of 4: installing Debian"
        progress(Update(step, "I: [b]unpacking", 0.125))
        time.sleep(0.05)
        self.built.append(definition.name)

    def _spawn(self, run_file, lock, *_places):
        stack = contextlib.ExitStack()
        stack.callback(os.close, os.dup(lock))
        writer = stack.enter_context(RunWriter(run_file))
        steering = Steering(writer)
        serve_orders(stack.enter_context(listen(run_file)), steering.submit)

        def run():
            with stack:
                run_job(writer, steering, wait_for_turn(writer, steering))

        self._runners.append((steering, threading.Thread(target=run, daemon=True)))
        self._runners[-1][1].start()

    def _open_lab(self, request):
        def hold_at_the_gate(lab):
            lab.on_request = lambda _: self.gate.wait()

        return open_local_lab(request, hold_at_the_gate)


if __name__ == "__main__":
    MadeUpHost(pytest.MonkeyPatch())
    main()
