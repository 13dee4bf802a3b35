"""The report formats. Each is a module `as_NAME` with a function `render`."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # --help lists the formats, and should not wait for this import
    from twinbench.report.result import Result

FORMATS = ("text", "json")


def render(kind: str, results: Sequence[Result]) -> str:
    return str(importlib.import_module(f"twinbench.report.as_{kind}").render(results))
