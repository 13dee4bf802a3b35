"""Small things that the agent's other modules share."""

from __future__ import annotations

import os
import termios
import tty
from pathlib import Path

PAYLOAD = Path(__file__).absolute().parent.parent


class RequestError(Exception):
    """A request that could not be met, in words for the operator."""


def read_bytes(path: Path | str) -> bytes:
    """With half the system calls of a file object, which take much of a short trial's time."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return b"".join(iter(lambda: os.read(descriptor, 65536), b""))
    finally:
        os.close(descriptor)


def read_text(path: Path | str) -> str:
    """Empty for a file that this kernel does not have."""
    try:
        return read_bytes(path).decode(errors="replace").strip()
    except OSError:
        return ""


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def open_raw(terminal: str) -> int:
    descriptor = os.open(terminal, os.O_RDWR | os.O_NOCTTY)
    tty.setraw(descriptor, termios.TCSANOW)
    return descriptor
