"""An arm's sysctls."""

from __future__ import annotations

from pathlib import Path

from .frames import Message
from .system import read_text


def set_sysctls(values: dict[str, str], names: list[str]) -> Message:
    """Answers with why any could not be set, and with what those `names` then read."""
    errors = {}
    for name, value in values.items():
        try:
            _path(name).write_text(value)
        except OSError as error:
            errors[name] = error.strerror
    return {"errors": errors, "values": {name: read_text(_path(name))[:1024] for name in names}}


def _path(name: str) -> Path:
    return Path("/proc/sys", *name.split("."))
