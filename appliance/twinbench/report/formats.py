"""The report formats. Each is a module `as_NAME` with a function `render`."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # --help lists the formats, and should not wait for this import
    from twinbench.analysis.result import Result

FORMATS = ("text", "html", "md", "json", "csv", "junit")

_SUFFIXES = {"text": ".txt", "junit": ".xml"}  # the others go by their names
_OTHER_SUFFIXES = {".htm": "html", ".markdown": "md"}


def suffix_of(kind: str) -> str:
    return _SUFFIXES.get(kind, f".{kind}")


def format_for(suffix: str, otherwise: str = "text") -> str:
    """The format that a file's name asks for."""
    known = {suffix_of(kind): kind for kind in FORMATS} | _OTHER_SUFFIXES
    return known.get(suffix.lower(), otherwise)


def render(kind: str, results: Sequence[Result]) -> str:
    return str(importlib.import_module(f"twinbench.report.as_{kind}").render(results))
