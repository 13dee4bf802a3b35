"""Running one shell command, within limits of time and output."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import subprocess
import time
from pathlib import Path
from typing import IO

from .counters import read_counters
from .frames import Message
from .groups import GROUPS, signal_group
from .output import Capped
from .system import PAYLOAD, RequestError

PATH = (
    f"/opt/twinbench/bin:{PAYLOAD}/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)
_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyz0123456789-_./")


def spawn(
    command: str, folder: str, env: dict[str, str], output: int | IO[bytes]
) -> subprocess.Popen[bytes]:
    """In a process group of its own, so that all it starts can be ended together."""
    if "TB_SCRATCH" in env:
        Path(env["TB_SCRATCH"]).mkdir(parents=True, exist_ok=True)
    here = PAYLOAD / folder

    def start(arguments: list[str]) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            arguments,
            cwd=here,
            env={"PATH": PATH, "HOME": "/root", "LC_ALL": "C.UTF-8", **env, "PWD": str(here)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    child = None
    if words := _plain_words(command):
        with contextlib.suppress(OSError):  # the shell then says what is wrong, in its usual way
            child = start(words)
    child = child or start(["/bin/sh", "-c", command])
    with contextlib.suppress(OSError):  # undo the agent's own protection
        Path(f"/proc/{child.pid}/oom_score_adj").write_text("0")
    return child


def _plain_words(command: str) -> list[str]:
    """Those of `exec PROGRAM WORD...`, if the shell would only pass them on.

    Under emulation, starting a shell takes as long as a short trial.
    """
    first, *words = command.split(" ")
    plain = all(word and _PLAIN.issuperset(word) for word in words)
    return words if first == "exec" and plain else []


def run(
    command: str, folder: str, env: dict[str, str], timeout: float, keep: str | None = None
) -> Message:
    """What it leaves running ends with it, or else with all that is kept under that name."""
    before = read_counters()
    started = time.monotonic()
    with spawn(command, folder, env, subprocess.PIPE) as child:
        assert child.stdout and child.stderr
        stdout, stderr = Capped(), Capped()
        streams = {child.stdout.fileno(): stdout, child.stderr.fileno(): stderr}
        timed_out = not _follow(child, streams, started + timeout)
        elapsed = time.monotonic() - started
        after = read_counters()
        if timed_out or not keep:
            signal_group(child.pid, signal.SIGKILL)
            GROUPS.keep("now", child.pid)
            GROUPS.end("now")
        else:
            GROUPS.keep(keep, child.pid)
        for descriptor in select.select(list(streams), [], [], 0)[0]:
            streams[descriptor].add(os.read(descriptor, 1 << 20))
    return {
        "status": child.returncode,
        "timed_out": timed_out,
        "elapsed": elapsed,
        "stdout": stdout.text(),
        "stderr": stderr.text(),
        "dropped": stdout.dropped + stderr.dropped,
        "before": before,
        "after": after,
    }


def end_kept(name: str) -> Message:
    GROUPS.end(name)
    return {}


def must_run(command: str, timeout: float = 60, **env: str) -> str:
    """For the agent's own needs: the command's output, or an error with it."""
    result = run(command, ".", env, timeout, keep="boot")
    if result["status"]:
        raise RequestError(f"`{command}` failed: {(result['stdout'] + result['stderr'])[-2000:]}")
    return str(result["stdout"])


def find_missing(programs: list[str]) -> Message:
    def exists(program: str) -> bool:
        return any(os.access(Path(folder, program), os.X_OK) for folder in PATH.split(":"))

    return {"missing": [program for program in programs if not exists(program)]}


def _follow(child: subprocess.Popen[bytes], streams: dict[int, Capped], deadline: float) -> bool:
    """Collect output until the shell itself ends; its children may keep the pipes open."""
    try:
        ended = [os.pidfd_open(child.pid)]
    except (AttributeError, OSError):  # before Python 3.9 or Linux 5.3
        ended = []
    try:
        while child.poll() is None:
            left = deadline - time.monotonic()
            if left <= 0:
                return False
            ready = select.select([*streams, *ended], [], [], left if ended else 0.005)[0]
            for descriptor in streams.keys() & ready:
                data = os.read(descriptor, 65536)
                streams[descriptor].add(data)
                if not data:
                    del streams[descriptor]
        return True
    finally:
        for descriptor in ended:
            os.close(descriptor)
