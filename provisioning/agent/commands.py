"""Running one shell command, within limits of time and output."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path
from typing import IO

from .counters import read_counters
from .frames import Message
from .groups import GROUPS, signal_group
from .streams import Streams
from .system import PAYLOAD, RequestError

PATH = (
    f"/opt/twinbench/bin:{PAYLOAD}/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)
USUAL_ENV = {"PATH": PATH, "HOME": "/root", "LC_ALL": "C.UTF-8"}
_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyz0123456789-_./")


def spawn(
    words: list[str],
    folder: str,
    env: dict[str, str],
    output: int | IO[bytes],
    source: int = subprocess.DEVNULL,
) -> subprocess.Popen[bytes]:
    """In a process group of its own, so that all it starts can be ended together."""
    child = subprocess.Popen(
        words,
        cwd=PAYLOAD / folder,
        env=env,
        stdin=source,
        stdout=output,
        stderr=output,
        start_new_session=True,
    )
    with contextlib.suppress(OSError):  # undo the agent's own protection
        Path(f"/proc/{child.pid}/oom_score_adj").write_text("0")
    return child


def spawn_shell(
    command: str, folder: str, env: dict[str, str], output: int | IO[bytes]
) -> subprocess.Popen[bytes]:
    if "TB_SCRATCH" in env:
        Path(env["TB_SCRATCH"]).mkdir(parents=True, exist_ok=True)
    env = {**USUAL_ENV, **env, "PWD": str(PAYLOAD / folder)}
    if words := _plain_words(command):
        with contextlib.suppress(OSError):  # the shell then says what is wrong, in its usual way
            return spawn(words, folder, env, output)
    return spawn(["/bin/sh", "-c", command], folder, env, output)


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
    with spawn_shell(command, folder, env, subprocess.PIPE) as child:
        streams = Streams(child)
        timed_out = not streams.follow(started + timeout)
        elapsed = time.monotonic() - started
        after = read_counters()
        if timed_out or not keep:
            signal_group(child.pid, signal.SIGKILL)
            GROUPS.keep("now", child.pid)
            GROUPS.end("now")
        else:
            GROUPS.keep(keep, child.pid)
        streams.drain()
    return describe_end(child.returncode, timed_out, elapsed, streams, before, after)


def describe_end(
    status: int, timed_out: bool, elapsed: float, streams: Streams, before: Message, after: Message
) -> Message:
    return {
        "status": status,
        "timed_out": timed_out,
        "elapsed": elapsed,
        "stdout": streams.stdout.text(),
        "stderr": streams.stderr.text(),
        "dropped": streams.stdout.dropped + streams.stderr.dropped,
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
