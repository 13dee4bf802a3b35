"""A trial in a container, which starts beforehand and ends afterwards: neither is measured."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import subprocess
import time

from .commands import describe_end, spawn
from .containers import BUSYBOX, prepare
from .counters import read_counters
from .frames import Message
from .groups import GROUPS, signal_group
from .streams import Streams
from .system import RequestError

_NAME = "container"
_START_SECONDS, _END_SECONDS = 120, 30


class ContainerTrial:
    def __init__(self) -> None:
        self._cleanup = contextlib.ExitStack()

    def start(self, container: Message, command: str, folder: str, env: dict[str, str]) -> Message:
        """Returns once it waits for `run`."""
        self.end()
        with contextlib.ExitStack() as cleanup:
            launch = prepare(container, "trial", command, folder, env, cleanup)
            self._gate, theirs = socket.socketpair()
            with theirs:
                self._child = spawn(
                    launch.words, folder, launch.env, subprocess.PIPE, theirs.fileno()
                )
            cleanup.enter_context(self._child)
            GROUPS.keep(_NAME, self._child.pid)
            cleanup.callback(self._stop)
            for pipe in filter(None, (self._child.stdout, self._child.stderr)):
                os.fchmod(pipe.fileno(), 0o666)  # so that any user can open /dev/stdout
            streams = Streams(self._child)
            if self._follow(streams, _START_SECONDS) != "started":
                raise RequestError(streams.stderr.text().strip()[-600:] or "it gave no sign")
            self._cleanup = cleanup.pop_all()
        return {}

    def run(self, timeout: float) -> Message:
        streams, before, started = Streams(self._child), read_counters(), time.monotonic()
        self._gate.sendall(b"\n")
        said = self._follow(streams, timeout)
        elapsed, after = time.monotonic() - started, read_counters()
        if said is None:
            signal_group(self._child.pid, signal.SIGKILL)
        status = int(said) if said else self._child.wait() or 1
        return describe_end(status, said is None, elapsed, streams, before, after)

    def end(self) -> Message:
        self._cleanup.close()
        return {}

    close = end

    def observe(self, runtime: str) -> Message:
        """What a command finds itself under. Only gVisor's own kernel greets with its name."""
        command = f"echo $PPID; {BUSYBOX} dmesg | {BUSYBOX} head -n 1"
        self.start({"image": None, "runtime": runtime}, command, ".", {})
        parent, _, greeting = self.run(_START_SECONDS)["stdout"].partition("\n")
        self.end()
        return {
            "runtime": "gvisor" if "gVisor" in greeting else "crun" if parent == "1" else "none"
        }

    def _follow(self, streams: Streams, seconds: float) -> str | None:
        """Its next word. Empty if it has ended, and None if the time ran out."""
        if not streams.follow(time.monotonic() + seconds, self._gate.fileno()):
            return None
        streams.drain()
        with contextlib.suppress(OSError):
            return self._gate.recv(64, socket.MSG_DONTWAIT).decode().strip()
        return ""

    def _stop(self) -> None:
        self._gate.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(_END_SECONDS)
        signal_group(self._child.pid, signal.SIGKILL)
        GROUPS.end(_NAME)
