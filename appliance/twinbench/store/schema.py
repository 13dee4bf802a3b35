"""The tables of a run's file, and its format version."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from twinbench.errors import StoreError
from twinbench.files import read_start
from twinbench.stats.delta import Delta, Side
from twinbench.store.checksums import FIRST_FORMAT, Row, Tables

FORMAT = 4
APPLICATION_ID = 0x7477696E  # "twin"
_UPGRADE = "Open it with a newer twinbench."
_RESTORE = "Restore it from a copy, or move it away. Other runs are not affected."

# A format that changes what is kept of a round need not convert this: it comes from the trials.
DELTAS = """
CREATE TABLE deltas (
    round INTEGER NOT NULL,
    point INTEGER NOT NULL,
    metric TEXT NOT NULL,
    control_name TEXT NOT NULL,
    arm_name TEXT NOT NULL,
    control_trials INTEGER NOT NULL, control_failures INTEGER NOT NULL,
    control_limited INTEGER NOT NULL, control_mean REAL, control_positive INTEGER NOT NULL,
    control_disturbed INTEGER NOT NULL, control_calm_mean REAL,
    control_median REAL, control_ties INTEGER NOT NULL, control_gap REAL,
    arm_trials INTEGER NOT NULL, arm_failures INTEGER NOT NULL,
    arm_limited INTEGER NOT NULL, arm_mean REAL, arm_positive INTEGER NOT NULL,
    arm_disturbed INTEGER NOT NULL, arm_calm_mean REAL,
    arm_median REAL, arm_ties INTEGER NOT NULL, arm_gap REAL,
    PRIMARY KEY (round, point, metric, control_name, arm_name)
)"""
SIDE_COLUMNS = 10

# From format 4 on: an arm's kernel settings and its profiles, each as JSON that zlib has packed.
ATTACHMENTS = """
CREATE TABLE attachments (
    kind TEXT NOT NULL,
    attempt INTEGER NOT NULL REFERENCES attempts,
    point INTEGER NOT NULL,
    arm TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (kind, attempt, point, arm)
)"""

TABLES = f"""
-- 'spec' and 'status', as JSON, and 'format', which every later format must have too.
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);

-- The workloads' scripts and data, so that a resumed run measures the same thing.
CREATE TABLE files (name TEXT PRIMARY KEY, content BLOB NOT NULL);

-- Every attempt at a round. Only complete ones count; a discarded one is kept with its cause.
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    round INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('running', 'complete', 'discarded')),
    started REAL NOT NULL,
    seconds REAL,
    schedule TEXT NOT NULL,
    host TEXT NOT NULL,
    cause TEXT
);
CREATE UNIQUE INDEX one_complete_attempt ON attempts (round) WHERE state = 'complete';

CREATE TABLE boots (
    attempt INTEGER NOT NULL REFERENCES attempts, arm TEXT NOT NULL, record TEXT NOT NULL,
    PRIMARY KEY (attempt, arm)
);
CREATE TABLE consoles (
    attempt INTEGER NOT NULL REFERENCES attempts, guest TEXT NOT NULL, text TEXT NOT NULL,
    PRIMARY KEY (attempt, guest)
);

CREATE TABLE trials (
    id INTEGER PRIMARY KEY,
    attempt INTEGER NOT NULL REFERENCES attempts,
    point INTEGER NOT NULL,
    arm TEXT NOT NULL,
    number INTEGER NOT NULL,
    warmup INTEGER NOT NULL,
    started REAL NOT NULL,
    elapsed REAL NOT NULL,
    metrics TEXT NOT NULL,
    problem TEXT,
    limited INTEGER NOT NULL,
    steal REAL NOT NULL,
    output TEXT NOT NULL
);
CREATE INDEX trials_by_attempt ON trials (attempt, point);
CREATE INDEX invalid_trials ON trials (point, arm) WHERE problem IS NOT NULL;

-- Worked out from the trials as a round completes, so that a result never rereads them.
{DELTAS};

CREATE TABLE events (
    id INTEGER PRIMARY KEY, time REAL NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL
);
{ATTACHMENTS};
"""


def read_delta(row: Row) -> Delta:
    return Delta(Side(*row[5:-SIDE_COLUMNS]), Side(*row[-SIDE_COLUMNS:]))


def open_tables(db: sqlite3.Connection, path: Path) -> Tables:
    """The header has no checksum, so its format counts only if the tables bear it out."""
    [(application, found, has_twins)] = db.execute(
        "SELECT *, EXISTS (SELECT 1 FROM sqlite_master WHERE name = 'meta_checksums')"
        " FROM pragma_application_id, pragma_user_version"
    )
    if application != APPLICATION_ID:
        raise StoreError(
            f"{path} is damaged, or is not a run's file.",
            "Restore it from a copy, or list runs with `twinbench runs`.",
        )
    tables = Tables(db, found)
    if not (tables.read_meta("format") == str(found) if has_twins else 0 < found < FIRST_FORMAT):
        raise sqlite3.DatabaseError("its header has the wrong format number")
    if found > FORMAT:
        raise StoreError(
            f"{path} has format {found}, and this twinbench reads up to format {FORMAT}.", _UPGRADE
        )
    return tables


@contextlib.contextmanager
def explained(path: Path, older: bool = False) -> Iterator[None]:
    """Turn what SQLite and damaged records raise into an error that names the file.

    In an `older` format, no checksum keeps a damaged value from going on to break something else.
    """
    signs = (sqlite3.Error, ValidationError, json.JSONDecodeError, TypeError, UnicodeError)
    more = (ValueError, LookupError, AttributeError) if older else ()
    try:
        yield
    except signs + more as error:
        # SQLite's general code is for a table or a column that is not there.
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)
        if code == sqlite3.SQLITE_READONLY and _forbids_writing(path):
            raise StoreError(f"{path} is damaged: its header forbids writing.", _RESTORE) from error
        if isinstance(error, sqlite3.OperationalError) and code != sqlite3.SQLITE_ERROR:
            raise StoreError(
                f"Cannot use {path}: {error}.",
                "Check its folder's free space and permissions. Completed rounds are kept.",
            ) from error
        newer = isinstance(error, ValidationError) and all(map(_is_unknown_key, error.errors()))
        if newer and not older:
            raise StoreError(f"{path} holds more than this twinbench knows.", _UPGRADE) from error
        # Where text is not UTF-8, the rest of the message quotes it, and a plan is private.
        reason = str(error).partition("\n")[0].partition(" with text ")[0][:100]
        raise StoreError(f"{path} is damaged: {reason}.", _RESTORE) from error


def _forbids_writing(path: Path) -> bool:
    """This byte is SQLite's "write version", which is 1 or 2 in a sound file."""
    return read_start(path, 19)[18:] > b"\2"


def _is_unknown_key(error: ErrorDetails) -> bool:
    """A later release may add optional fields without a new format."""
    return error["type"] == "extra_forbidden" or error["msg"].endswith("unknown key")
