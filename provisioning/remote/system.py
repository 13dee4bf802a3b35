"""Small things that the other modules share."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from ..agent.system import read_text

ROOT = Path("/")  # all below are relative to it
THIS_BOOT = "run/twinbench-machine"
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class Refusal(Exception):
    """The problem, as the rest of a sentence about the machine, and the next step."""


class Mount(NamedTuple):
    folder: Path
    inside: str  # which folder of the file system that is
    kind: str
    device: str  # major:minor


class UsualBoot(NamedTuple):
    """What the machine boots by itself."""

    kernel: str
    initrds: list[str]
    entry: str = ""


def at(*parts: str | Path) -> Path:
    return ROOT.joinpath(*(str(part).lstrip("/") for part in parts))


def boot_token() -> str | None:
    """There is one only while the machine runs with an arm's settings."""
    found = re.search(r"\btwinbench\.once=(\w+)", read_text(at("proc/cmdline")))
    return found[1] if found else None


def list_mounts() -> list[Mount]:
    lines = (line.split() for line in read_text(at("proc/self/mountinfo")).splitlines())
    return [Mount(at(x[4]), x[3], x[x.index("-") + 1], x[2]) for x in lines]


def mount_of(path: Path) -> Mount:
    """Of several in one place, the last covers the others."""
    above = [path, *path.parents]
    mounts = [mount for mount in reversed(list_mounts()) if mount.folder in above]
    return min(mounts, key=lambda mount: above.index(mount.folder))


def free_space(path: Path) -> int:
    return shutil.disk_usage(next(x for x in (path, *path.parents) if x.exists())).free


def run(*words: str | Path, hint: str = "Try that command there.", **env: str) -> str:
    ended = subprocess.run(
        words,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={"PATH": PATH, "LC_ALL": "C", **env},
        errors="replace",
    )
    if ended.returncode:
        said = " | ".join(ended.stdout.strip().splitlines()[-4:])[-600:]
        raise Refusal(f"could not run {words[0]}: {said}", hint)
    return ended.stdout


def need_loop_devices() -> None:
    """Without udev, nothing loads their module on demand."""
    if not at("dev/loop-control").exists():
        run("modprobe", "loop")


def write_durably(path: Path, content: bytes, mode: str = "wb") -> None:
    with path.open(mode) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def remove(path: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
