"""Servers that stay up across trials."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

from .commands import run, spawn
from .frames import Message
from .groups import GROUPS, signal_group
from .system import RequestError

_GRACE_SECONDS = 15


class Services:
    def __init__(self) -> None:
        self._running: dict[str, tuple[subprocess.Popen[bytes], Path]] = {}

    def start(
        self,
        name: str,
        command: str,
        ready: str | None,
        folder: str,
        env: dict[str, str],
        timeout: float,
    ) -> Message:
        """Return once `ready` succeeds."""
        log = Path(env["TB_SCRATCH"], "service.log")
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("wb") as output:
            child = spawn(command, folder, env, output)
        self._running[name] = child, log
        GROUPS.keep(name, child.pid)
        deadline = time.monotonic() + timeout
        while ready:
            probe = run(ready, folder, env, max(deadline - time.monotonic(), 1))
            self.check(name)
            if probe["status"] == 0:
                break
            if time.monotonic() > deadline:
                raise RequestError(f"not ready after {timeout:g} s: {_tail(log)}")
            # A costly probe must leave the server time to start.
            time.sleep(min(max(probe["elapsed"], 0.1), 1))
        return {}

    def check(self, name: str) -> Message:
        child, log = self._running[name]
        if child.poll() is not None:
            raise RequestError(f"it ended with status {child.returncode}: {_tail(log)}")
        return {}

    def stop(self, name: str) -> Message:
        """With all that it started, and all that was kept under its name."""
        if name in self._running:
            child, _ = self._running.pop(name)
            signal_group(child.pid, signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(_GRACE_SECONDS)
            signal_group(child.pid, signal.SIGKILL)
            child.wait()
        GROUPS.end(name)
        return {}

    def stop_all(self) -> None:
        for name in list(self._running):
            self.stop(name)


def _tail(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 600, 0))
        return " | ".join(file.read(600).decode(errors="replace").splitlines()[-4:])
