"""Small things that the agent's other modules share."""

from __future__ import annotations

import os
import termios
import tty
from pathlib import Path

PAYLOAD = Path(__file__).absolute().parent.parent


class RequestError(Exception):
    """A request that could not be met, in words for the operator."""


def read_text(path: Path | str) -> str:
    """Empty for a file that this kernel does not have."""
    try:
        return Path(path).read_text(errors="replace").strip()
    except OSError:
        return ""


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def open_raw(terminal: str) -> int:
    descriptor = os.open(terminal, os.O_RDWR | os.O_NOCTTY)
    tty.setraw(descriptor, termios.TCSANOW)
    return descriptor
