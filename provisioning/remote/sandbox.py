"""The namespaces in which an arm or the driver runs. Its mounts and links end with it."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import time
from pathlib import Path
from typing import Callable

from ..agent.frames import Message
from ..agent.system import read_text
from . import lease
from .cards import cpu_mask
from .system import PATH, THIS_BOOT, at, free_space, list_mounts, need_loop_devices, remove, run

_WAIT_SECONDS = 30
_ITS_OWN = "/proc/1/ns/net"  # as a sandbox sees it
_MOST_WORK_MIB = 4096  # as a guest has free


def find_groups() -> Path | None:
    return next((mount.folder for mount in list_mounts() if mount.kind == "cgroup2"), None)


def enter(
    name: str,
    script: str,
    files: dict[str, str],
    cpus: list[int],
    memory: int | None,
    apart: list[str],
    sharing: int,
) -> None:
    """This process becomes the agent's. `apart` are its further namespaces, `files` variables.

    Together, the `sharing` sandboxes of a machine cannot fill its disk.
    """
    need_loop_devices()
    stage, work = at(THIS_BOOT, "sandboxes", name), lease.folder() / "sandboxes" / name
    for folder in (stage, work / "direct", work / "scratch"):
        folder.mkdir(parents=True)
    (stage / "pid").write_text(str(os.getpid()))
    if group := _group(name):
        group.mkdir()
        if memory:
            (group / "memory.max").write_text(str(memory))
            with contextlib.suppress(OSError):  # a kernel that does not count swap
                (group / "memory.swap.max").write_text("0")
        (group / "cgroup.procs").write_text("0")
    if cpus:
        os.sched_setaffinity(0, cpus)
    os.umask(0o022)
    for number in (
        signal.SIGPIPE,
        signal.SIGXFSZ,
    ):  # Python ignores them, and all would inherit that
        signal.signal(number, signal.SIG_DFL)
    env = {"PATH": PATH, "STAGE": stage, "WORK": work, "FILES": lease.folder(), **files}
    env["WORK_MIB"] = min(free_space(work) // (sharing + 1) >> 20, _MOST_WORK_MIB)
    env.update(PYTHON=sys.executable, HAS_GROUPS="yes" if group else "")
    spaces = [f"--{kind}" for kind in ("mount", "pid", "cgroup", *apart)]
    words = ["unshare", *spaces, "--kill-child", "sh", "-c", script]
    os.execvpe(words[0], words, {name: str(value) for name, value in env.items()})


def read_share(name: str) -> Message:
    """What the kernel holds it to."""
    group = _group(name)
    limit = read_text(group / "memory.max") if group else ""
    cpus = len(os.sched_getaffinity(_find_init(name)))
    return {"cpus": cpus, "memory": int(limit) if limit.isdigit() else None}


def set_paused(name: str, paused: bool) -> None:
    group = _group(name)
    assert group
    (group / "cgroup.freeze").write_text(f"{paused:d}")
    _wait_until(lambda: f"frozen {paused:d}" in read_text(group / "cgroup.events"))


def join(ends: list[tuple[str, str]]) -> None:
    """Two sandboxes, each with its card's MAC address, by a link that leads nowhere else."""
    inits, name = [_find_init(each) for each, _ in ends], f"tb{os.urandom(4).hex()}"
    one, other = (f"name {name} address {mac}" for _, mac in ends)
    _add_link(inits[0], inits[1], f"{one} type veth peer {other} netns {_ITS_OWN}")
    for init in inits:  # received packets are the receiver's work, as on a wire
        queue = Path(f"/proc/{init}/root/sys/class/net/{name}/queues/rx-0")
        (queue / "rps_cpus").write_text(cpu_mask(os.sched_getaffinity(init)))


def lend_card(name: str, card: str) -> Message:
    """With the card's own MAC address, since hypervisors drop what comes from another."""
    init, link = _find_init(name), f"tb{os.urandom(4).hex()}"
    _add_link(os.getpid(), init, f"link {card} name {link} netns {_ITS_OWN} type ipvlan mode l2")
    return {"mac": read_text(at("sys/class/net", card, "address"))}


def end(name: str) -> None:
    stage, group = at(THIS_BOOT, "sandboxes", name), _group(name)
    pid = read_text(stage / "pid")
    if pid and f"STAGE={stage}\0" in read_text(f"/proc/{pid}/environ"):
        with contextlib.suppress(ProcessLookupError):  # it takes the rest with it
            os.kill(_find_init(name), signal.SIGKILL)
        if group and (group / "cgroup.freeze").exists():
            (group / "cgroup.freeze").write_text("0")
        _wait_until(lambda: not read_text(f"/proc/{pid}/cmdline"))
    if group and group.exists():
        _wait_until(lambda: "populated 1" not in read_text(group / "cgroup.events"))
        for folder, _, _ in os.walk(group, topdown=False):
            Path(folder).rmdir()
    remove(lease.folder() / "sandboxes" / name)
    remove(stage)


def end_all() -> None:
    """Also what those of an earlier boot left."""
    if lease.read():
        for stage in list(at(THIS_BOOT, "sandboxes").glob("*")):
            end(stage.name)
        remove(lease.folder() / "sandboxes")


def _group(name: str) -> Path | None:
    groups = find_groups()
    return groups and groups / f"twinbench-{name}"


def _find_init(name: str) -> int:
    parent = f"\nPPid:\t{read_text(at(THIS_BOOT, 'sandboxes', name, 'pid'))}\n"
    pids = sorted((int(path.name) for path in Path("/proc").glob("[0-9]*")), reverse=True)
    for pid in pids:
        if parent in read_text(f"/proc/{pid}/status"):
            return pid
    raise ProcessLookupError("its sandbox has ended")


def _add_link(beside: int, init: int, words: str) -> None:
    """In the network of the process `beside`, by a sandbox's `ip`: the machine may have none."""
    places = f"--net=/proc/{beside}/ns/net", f"--root=/proc/{init}/root"
    run("nsenter", *places, "ip", "link", "add", *words.split(), hint="It needs veth and ipvlan.")


def _wait_until(is_so: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _WAIT_SECONDS
    while not is_so() and time.monotonic() < deadline:
        time.sleep(0.005)
