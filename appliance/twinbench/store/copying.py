"""A copy of a run in one file, also while its runner writes."""

import contextlib
import sqlite3
from pathlib import Path

from twinbench.errors import InputError, StoreError
from twinbench.files import is_stream, replacing
from twinbench.store.connection import connect
from twinbench.store.ownership import is_owned
from twinbench.store.reader import Run
from twinbench.store.schema import explained


def copy_run(source: Path, target: Path) -> int:
    """The copy is private, and appears only once all of it is checked. Returns its rounds."""
    _refuse_target(source, target)
    with replacing(target, private=True) as unfinished:
        try:
            _back_up(source, unfinished)
            with Run(unfinished) as copy:
                copy.check_integrity()
                return len(copy.rounds())
        except StoreError as error:
            with Run(source) as run:
                run.check_integrity()  # so that the error names the file that is at fault
            message = error.message.replace(str(unfinished), str(target))
            raise StoreError(message, "Make room there, or choose another place.") from error


def _back_up(source: Path, empty: Path) -> None:
    """A runner's flush waits until this has read all, so it must not wait for a slow disk."""
    with (
        explained(empty),
        contextlib.closing(connect(source)) as original,
        contextlib.closing(sqlite3.connect(empty)) as copy,
    ):
        copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        original.backup(copy)


def _refuse_target(source: Path, target: Path) -> None:
    hint = "Give the name of a new file."
    if is_stream(target):
        raise InputError(f"{target} is not an ordinary file.", hint)
    if target.exists() and target.samefile(source):
        raise InputError(f"{target} is the run's own file.", hint)
    # SQLite would apply the old file's log to the new one.
    if (target.exists() and is_owned(target)) or Path(f"{target.resolve()}-wal").exists():
        raise InputError(f"{target} is in use, or has a -wal file beside it.", hint)
