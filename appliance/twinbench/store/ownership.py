"""Which process owns a run. The kernel drops the lock when that process dies, however it dies."""

import contextlib
import fcntl
import os
import struct
from collections.abc import Iterator
from pathlib import Path

from twinbench.errors import InputError, StoreError

_FLOCK = struct.Struct("hhqqi4x")
_WHOLE_FILE = _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0)


def private_file(run_file: Path, suffix: str) -> Path:
    """Beside the run, in a folder that only its owner can enter."""
    real = run_file.resolve()
    return real.parent / ".live" / f"{real.stem}{suffix}"


def take_ownership(run_file: Path) -> int:
    """A descriptor that holds the run for as long as any process has it open."""
    path = private_file(run_file, ".lock")
    hint = "Point TWINBENCH_HOME at a folder of your own, or copy the run's file there."
    with StoreError.explaining(f"Cannot write to {run_file.parent}", hint):
        path.parent.parent.mkdir(parents=True, exist_ok=True)
        _make_private(path.parent)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, _WHOLE_FILE)
    except OSError as error:
        os.close(descriptor)
        raise InputError(
            "Another process is running this run.", f"Watch it: twinbench attach {run_file.stem}"
        ) from error
    return descriptor


@contextlib.contextmanager
def owning(run_file: Path) -> Iterator[int]:
    lock = take_ownership(run_file)
    try:
        yield lock
    finally:
        os.close(lock)


def _make_private(folder: Path) -> None:
    """Beside a copy in a shared folder such as /tmp, anybody could have made it first."""
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid not in (os.geteuid(), folder.parent.stat().st_uid):
        raise StoreError(
            f"{folder} belongs to another user.", "Copy the run's file to a folder of your own."
        )
    folder.chmod(0o700)


def is_owned(run_file: Path) -> bool:
    """Asks without taking the lock, so that a viewer never keeps a runner out."""
    try:
        with private_file(run_file, ".lock").open("rb") as file:
            holder = fcntl.fcntl(file, fcntl.F_OFD_GETLK, _WHOLE_FILE)
    except OSError:
        return False
    return bool(_FLOCK.unpack(holder)[0] != fcntl.F_UNLCK)
