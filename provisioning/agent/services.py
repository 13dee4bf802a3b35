"""Servers that stay up across trials."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

from .commands import run, spawn, spawn_shell
from .frames import Message
from .groups import GROUPS, signal_group
from .system import RequestError, read_text

_GRACE_SECONDS = 15
_LOOPBACK = ("0100007F", "01000000".zfill(32))  # as /proc/net writes them


class Services:
    def __init__(self) -> None:
        self._running: dict[str, tuple[subprocess.Popen[bytes], Path]] = {}
        self._cleanups: dict[str, contextlib.ExitStack] = {}

    def start(
        self,
        name: str,
        command: str,
        ready: str | None,
        folder: str,
        env: dict[str, str],
        timeout: float,
        container: Message | None = None,
    ) -> Message:
        """Return once `ready` succeeds, or else once a port that its image exposes is open."""
        log = Path(env["TB_SCRATCH"], "service.log")
        log.parent.mkdir(parents=True, exist_ok=True)
        ports: list[int] = []
        with log.open("wb") as output:
            if container:
                from .containers import prepare  # which takes long to load

                log.chmod(0o666)  # so that any user can open /dev/stdout
                cleanup = self._cleanups[name] = contextlib.ExitStack()
                words, whole, ports = prepare(container, "service", command, folder, env, cleanup)
                child = spawn(words, folder, whole, output)
            else:
                child = spawn_shell(command, folder, env, output)
        self._running[name] = child, log
        GROUPS.keep(name, child.pid)
        deadline = time.monotonic() + timeout
        while ready or ports:
            began = time.monotonic()
            left = max(deadline - began, 1)
            is_ready = not run(ready, folder, env, left)["status"] if ready else _listens(ports)
            self.check(name)
            if is_ready:
                break
            if time.monotonic() > deadline:
                awaited = "" if ready else f" (give `ready` if its port is not one of {ports})"
                raise RequestError(f"not ready after {timeout:g} s{awaited}: {_tail(log)}")
            # A costly probe must leave the server time to start.
            time.sleep(min(max(time.monotonic() - began, 0.1), 1))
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
        if name in self._cleanups:
            self._cleanups.pop(name).close()
        return {}

    def close(self) -> None:
        for name in list(self._running):
            self.stop(name)


def _listens(ports: list[int]) -> bool:
    """Not on the loopback alone, where an entry point may set a database up before its start."""
    for line in (read_text("/proc/net/tcp") + "\n" + read_text("/proc/net/tcp6")).splitlines():
        words = line.split()
        if words[3:4] == ["0A"]:
            address, _, port = words[1].partition(":")
            if int(port, 16) in ports and address not in _LOOPBACK:
                return True
    return False


def _tail(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 600, 0))
        return " | ".join(file.read(600).decode(errors="replace").splitlines()[-4:])
