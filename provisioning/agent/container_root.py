"""The files that a container sees: its image's, under a writable layer that starts empty."""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import shutil
from pathlib import Path
from typing import Any

from .commands import must_run
from .system import RequestError, read_text

IMAGES = Path("/run/twinbench-images")  # a machine without disks has them mounted there already
_GROUPS = Path("/sys/fs/cgroup")
_MOST_STEPS = 400
_LABEL = 1024 + 120  # where ext4 keeps it
_READ_ONLY, _BIND, _RECURSIVE, _PRIVATE, _DETACH = 1, 1 << 12, 1 << 14, 1 << 18, 2
_LIBC = ctypes.CDLL(None, use_errno=True)


def open_image(label: str) -> dict[str, Any]:
    """Its configuration, as the OCI writes it."""
    if not (folder := IMAGES / label).is_mount():
        folder.mkdir(parents=True, exist_ok=True)
        _mount(_find_disk(label), folder, "ext4", _READ_ONLY)
    if "overlay" not in read_text("/proc/filesystems"):
        must_run("exec modprobe overlay")
    return dict(json.loads((folder / "config.json").read_bytes()).get("config") or {})


def mount_root(label: str | None, work: Path, cleanup: contextlib.ExitStack) -> Path:
    """Without an image it is this machine's own."""
    root, changes = work / "root", work / "changes"
    for folder in (root, changes, work / "overlay"):
        folder.mkdir(parents=True)
    if label:
        layers = f"lowerdir={IMAGES / label}/root,upperdir={changes},workdir={work}/overlay"
        changes.chmod(0o755)
        _mount("overlay", root, "overlay", 0, layers)
    else:
        _mount("/", root, "", _BIND)
    cleanup.callback(_unmount, root, work)
    _mount("", root, "", _PRIVATE)
    if label:
        (hosts := find_inside(root, "etc/hosts")).parent.mkdir(parents=True, exist_ok=True)
        hosts.write_text(f"127.0.0.1 localhost {os.uname().nodename}\n")
    return root


def find_inside(root: Path, path: str) -> Path:
    """Where the image's symbolic links lead in the container, and not on this machine."""
    found, ahead = root, path.split("/")
    for _ in range(_MOST_STEPS):
        if not ahead:
            return found
        name = ahead.pop(0)
        if name == "..":
            found = found if found == root else found.parent
        elif (found / name).is_symlink():
            target = os.readlink(found / name)
            found, ahead = root if target[0] == "/" else found, target.split("/") + ahead
        else:
            found /= name
    raise RequestError(f"the image's {path} is a loop of links")


def share(folder: str, root: Path) -> None:
    """With all that is mounted in it. Being private, those stay when the container's go."""
    (place := find_inside(root, folder)).mkdir(parents=True, exist_ok=True)
    _mount(folder, place, "", _BIND | _RECURSIVE)
    _mount("", place, "", _PRIVATE | _RECURSIVE)


def show_groups() -> None:
    """crun looks at them even when it is to use none."""
    if not _GROUPS.is_mount():
        _mount("cgroup2", _GROUPS, "cgroup2", 0)


def find_user(root: Path, written: str) -> tuple[int, list[int], str]:
    """The number, groups and home for an image's USER[:GROUP], each a name or a number."""
    users, groups = (
        [
            line.split(":")
            for line in read_text(find_inside(root, name)).splitlines()
            if line.count(":") >= 3
        ]
        for name in ("etc/passwd", "etc/group")
    )
    user, _, group = (written or "0").partition(":")
    account = next((each for each in users if user in (each[0], each[2])), None)
    number = account[2] if account else "0" if user == "root" else user
    if group:
        own = [next((each[2] for each in groups if each[0] == group), group)]
    elif account:
        own = [account[3], *(each[2] for each in groups if account[0] in each[3].split(","))]
    else:
        own = ["0"]
    if not all(each.isdecimal() for each in (number, *own)):
        raise RequestError(f"the image's /etc/passwd and /etc/group lack its user, {written}")
    return int(number), list(map(int, own)), account[5] if account and account[5:] else "/"


def _find_disk(label: str) -> str:
    for disk in sorted(Path("/dev").glob("*vd?")):
        with disk.open("rb") as file:
            if os.pread(file.fileno(), 16, _LABEL) == label.encode():
                return str(disk)
    raise RequestError("the disk with its image did not appear")


def _mount(source: str, place: Path, kind: str, flags: int, options: str = "") -> None:
    """Under emulation, the mount program takes as long as a short trial."""
    words = [os.fsencode(each) for each in (source, place, kind, options)]
    if _LIBC.mount(*words[:3], ctypes.c_ulong(flags), words[3]):
        raise RequestError(f"cannot mount {source or place}: {os.strerror(ctypes.get_errno())}")


def _unmount(root: Path, work: Path) -> None:
    if not _LIBC.umount2(os.fsencode(root), _DETACH):  # or what is shared with it would go too
        shutil.rmtree(work, ignore_errors=True)
