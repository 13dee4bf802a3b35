"""Summaries kept from one listing to the next, since loading the reader costs more than the rest.

Each file is still opened, and its summary is reused only if the records behind it are unchanged.
So the reader alone judges whether a file is sound, and what is kept may be deleted at any time.
"""

import contextlib
import json
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from twinbench import __version__
from twinbench.files import write_durably
from twinbench.store.checksums import Tables, checksum
from twinbench.store.connection import connect
from twinbench.store.ownership import is_owned
from twinbench.store.summary import Summary, summarise

_HEADER = "SELECT * FROM pragma_application_id, pragma_user_version"
_ROUNDS = "SELECT round, seconds FROM {attempts} WHERE state = 'complete' ORDER BY id"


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
        with contextlib.suppress(OSError):
            write_durably(memory, json.dumps([kept, checksum(kept)]), private=True)  # as runs are
    return summaries


def _glance(path: Path) -> tuple[str, int]:
    """A digest of all else that a summary depends on, empty if in doubt, and the rounds."""
    live = is_owned(path)
    try:
        with contextlib.closing(connect(path, briefly=True)) as db:
            [header] = db.execute(_HEADER)
            tables = Tables(db, header[1])
            rounds, meta = len(tables.ask(_ROUNDS)), dict(tables.read("meta", "ORDER BY key"))
        status = meta.pop("status")
        if live:  # its activity changes with every trial
            status = json.loads(status)
            status["activity"] = list(status["activity"]), status["activity"]["ahead"]
    except (sqlite3.Error, OSError, ValueError, LookupError, TypeError):
        return "", 0
    return f"{path.name} {__version__} {checksum(live, status, header, meta):x}", rounds


def _load(memory: Path) -> dict[str, Any]:
    try:
        kept, expected = json.loads(memory.read_bytes())
        return dict(kept) if checksum(kept) == expected else {}
    except (OSError, ValueError, TypeError):
        return {}
