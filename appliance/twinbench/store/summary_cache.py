"""Summaries kept from one listing to the next, since loading the reader costs more than the rest.

A summary is reused only if its file is untouched, or the records behind it are unchanged. So the
reader alone judges whether a file is sound.
"""

import contextlib
import json
import sqlite3
from collections.abc import Iterable
from pathlib import Path

from twinbench.store.checksums import Tables, checksum
from twinbench.store.connection import connect
from twinbench.store.ownership import is_owned
from twinbench.store.stamps import load_memory, save_memory, stamp_file
from twinbench.store.summary import Summary, summarise

_HEADER = "SELECT * FROM pragma_application_id, pragma_user_version"
_ROUNDS = "SELECT round, seconds FROM {attempts} WHERE state = 'complete' ORDER BY id"
_KEPT = [name for name in Summary.__match_args__ if name not in ("run", "file")]


def recall_summaries(run_files: Iterable[Path], memory: Path) -> list[Summary]:
    """What `summarise` says of each."""
    known, kept, summaries = load_memory(memory), {}, []
    if known.get("fields") != _KEPT:
        known = {}
    for path in run_files:
        stamp, entry = stamp_file(path), known.get(path.name)
        if not (stamp and entry and entry["stamp"] == stamp):
            digest, rounds = _glance(path)
            if digest and entry and entry["digest"] == digest:
                entry = entry | {"stamp": stamp, "summary": entry["summary"] | {"rounds": rounds}}
            else:
                summary = summarise(path)
                if summary.problem or not digest or _glance(path)[0] != digest:
                    summaries.append(summary)
                    continue
                fields = {name: getattr(summary, name) for name in _KEPT}
                entry = {
                    "stamp": stamp,
                    "digest": digest,
                    "summary": fields | {"tags": [*summary.tags]},
                }
        kept[path.name], fields = entry, entry["summary"]
        summaries.append(Summary(path.stem, path, **fields | {"tags": tuple(fields["tags"])}))
    if (kept := {"fields": _KEPT, **kept}) != known and summaries:
        save_memory(memory, kept)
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
    return f"{checksum(live, status, header, meta):x}", rounds
