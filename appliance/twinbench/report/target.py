"""Saving a report without losing what the file held before."""

import re
import tomllib
from pathlib import Path

from twinbench.decoding import decode
from twinbench.errors import InputError
from twinbench.files import is_stream, read_start
from twinbench.plan.document import MAX_BYTES
from twinbench.store.ownership import is_owned
from twinbench.store.schema import APPLICATION_ID

_ELSEWHERE = "Write the report somewhere else."

# How a report begins, in this release and the earlier ones. A new format needs a line here.
_OPENINGS = (
    # Text and Markdown: the title, and then the line about the run.
    r"(?:# .*\n\n|(?:.{40,}\n)*.+\n)"
    r"(?:Run \S+: [a-z]+, [\d,]+ rounds?\b|\d+ runs side by side, never pooled)",
    r'<!DOCTYPE html>\n(?s:.*)<article id="part-0">\n<section id="[\w-]+-0"',
    r'\{\n "format": \d+,\n(?: "decision": "[a-z-]+",\n| "run": "\S+",\n| "runs": \[\n)',
    r'History of .*\n\d+ runs?\b|\{\n "format": \d+,\n "host": .*\n "tags": ',
    r"round,arm,workload,metric,value,unit,better,params,primary,valid,problem,limited,run,twinbench",
    r'<\?xml .*\n<testsuites name="twinbench"',
)


def refuse_target(path: Path, force: bool) -> None:
    """Without `force`, only an earlier report or an empty file may be replaced."""
    if path.is_dir():
        raise InputError(f"{path} is a folder.", "Add a file's name.")
    if is_stream(path) or not path.exists():
        return
    if _is_run(path):
        raise InputError(f"{path} is a run's own file, which no report replaces.", _ELSEWHERE)
    text = decode(read_start(path, MAX_BYTES))
    if not text or any(re.match(opening, text) for opening in _OPENINGS):
        return
    if path.resolve().suffix.lower() == ".toml" or _is_plan(text):
        raise InputError(f"{path} is a plan, which no report replaces.", _ELSEWHERE)
    if not force:
        raise InputError(
            f"{path} exists, and is not a report of twinbench's.",
            "Choose another name, or replace it with --force.",
        )


def _is_run(path: Path) -> bool:
    """A live one is not opened: closing it would drop the locks that SQLite holds on it here."""
    real = path.resolve()
    if real.name.endswith((".db-wal", ".db-shm")):
        return True
    if real.suffix == ".db" and (real.parent.name == "runs" or is_owned(real)):
        return True
    return read_start(path, MAX_BYTES)[68:72] == APPLICATION_ID.to_bytes(4)


def _is_plan(text: str) -> bool:
    try:
        return bool(tomllib.loads(text).keys() & {"arms", "factors", "workloads"})
    except (ValueError, RecursionError):
        return False
