"""Summaries kept from one listing to the next, since loading the reader costs more than the rest.

Each file is still opened, and its summary is reused only if the records behind it are unchanged.
So the reader alone judges whether a file is sound, and what is kept may be deleted at any time.
"""

import contextlib
import json
import os
import sqlite3
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from twinbench import __version__
from twinbench.store.connection import connect
from twinbench.store.ownership import is_owned
from twinbench.store.summary import Summary, summarise

_RECORDS = """
SELECT
    (SELECT count(ifnull(seconds, 0)) FROM attempts WHERE state = 'complete'),
    (SELECT value FROM meta WHERE key = 'status'),
    (SELECT value FROM meta WHERE key = 'spec'),
    application_id,
    user_version
FROM pragma_application_id, pragma_user_version
"""


def recall_summaries(run_files: Iterable[Path], memory: Path) -> list[Summary]:
    """What `summarise` says of each."""
    known, kept, summaries = _load(memory), {}, []
    for path in run_files:
        digest, rounds = _glance(path)
        try:
            summary = Summary(path.stem, path, rounds=rounds, **known[digest])
        except (KeyError, TypeError):
            summary = summarise(path)
            if summary.problem or _glance(path)[0] != digest:
                digest = ""
        summaries.append(summary)
        if digest:
            fields = vars(summary).keys() - {"run", "file", "rounds"}
            kept[digest] = {name: getattr(summary, name) for name in fields}
    if kept != known:
        _save(memory, kept)
    return summaries


def _glance(path: Path) -> tuple[str, int]:
    """A digest of all else that a summary depends on, empty if in doubt, and the rounds."""
    live = is_owned(path)
    try:
        with contextlib.closing(connect(path, briefly=True)) as db:
            rounds, status, *rest = db.execute(_RECORDS).fetchone()
        if live:  # its activity changes with every trial
            status = json.loads(status)
            status["activity"] = list(status["activity"]), status["activity"]["ahead"]
    except (sqlite3.Error, OSError, ValueError, LookupError, TypeError):
        return "", 0
    checksum = zlib.crc32(repr((live, status, rest)).encode())
    return f"{path.name} {__version__} {checksum:x}", rounds


def _load(memory: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(memory.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _save(memory: Path, kept: dict[str, Any]) -> None:
    """Whole or not at all, and as private as the runs."""
    unfinished = memory.with_suffix(f".{os.getpid()}")
    with contextlib.suppress(OSError):
        try:
            unfinished.touch(0o600)
            unfinished.write_text(json.dumps(kept))
            unfinished.replace(memory)
        finally:
            unfinished.unlink(missing_ok=True)
