"""Which run has this machine, and all that must be undone after it. That outlasts a reboot."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import signal
import time
from pathlib import Path
from typing import Any, Dict, Iterator

from ..agent.system import read_text
from .system import THIS_BOOT, Refusal, at, write_durably

HOME = "var/lib/twinbench-machine"
State = Dict[str, Any]


def read() -> State | None:
    text = read_text(at(HOME, "state.json"))
    return json.loads(text) if text else None


def read_own() -> State:
    state = read()
    if state is None:
        raise Refusal("was cleaned while this run had it", "Resume the run.")
    return state


def save(state: State) -> None:
    at(HOME).mkdir(mode=0o700, exist_ok=True)
    write_durably(at(HOME, "state.new"), json.dumps(state).encode())
    at(HOME, "state.new").replace(at(HOME, "state.json"))


def folder() -> Path:
    """For the run's large files."""
    return Path(read_own()["folders"][-1])


def choose_folder(within: str | None) -> Path:
    on_appliance = at("run/twinbench/boot-disk").exists()  # whose /var is in RAM
    return at(within or ("data" if on_appliance else "var/lib"), Path(HOME).name)


@contextlib.contextmanager
def locked() -> Iterator[None]:
    """On a folder that is there anyway, so that the lock leaves nothing."""
    descriptor = os.open(at(HOME).parent, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def renew(ahead: float = 0) -> None:
    """`ahead` are the seconds of work for which it cannot do so again."""
    at(THIS_BOOT).mkdir(mode=0o700, exist_ok=True)
    at(THIS_BOOT, "alive.new").write_text(f"{os.getpid()} {_uptime() + ahead}")
    at(THIS_BOOT, "alive.new").replace(at(THIS_BOOT, "alive"))


def is_live(state: State) -> bool:
    """A run that has just rebooted the machine has had no time to say so."""
    renewed = read_text(at(THIS_BOOT, "alive")).partition(" ")[2]
    return bool(_uptime() - float(renewed or 0) < state["patience"])


def was_renewed_by(pid: int) -> bool:
    return read_text(at(THIS_BOOT, "alive")).startswith(f"{pid} ")


def end_last_holder() -> None:
    """It may still wait on a link that was cut, or be making an initrd."""
    pid = read_text(at(THIS_BOOT, "alive")).partition(" ")[0]
    if pid and int(pid) != os.getpid() and "exec(input())" in read_text(f"/proc/{pid}/cmdline"):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(int(pid), signal.SIGKILL)


def _uptime() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)
