"""What shows that a run's file is damaged. SQLite itself checks none of the values that it stores.

Each table has a twin, with a row for each of its rows: the columns by which that row is looked up,
and a CRC-32 of all of it. The reader puts every question to both. Damage to one page hits only one
of them, so a row that has changed, vanished or appeared makes their answers differ.
"""

import contextlib
import marshal
import sqlite3
import zlib
from collections.abc import Callable
from itertools import zip_longest
from typing import Any, NamedTuple

FIRST_FORMAT = 3  # with twins
ATTACHING_FORMAT = 4

Row = tuple[Any, ...]


class _Twin(NamedTuple):
    key: str
    copied: str = ""  # more columns, for questions that need no whole row


_TWINS = {
    "meta": _Twin("key"),
    "files": _Twin("name"),
    "attempts": _Twin("id", "round, state, seconds"),
    "boots": _Twin("attempt, arm"),
    "consoles": _Twin("attempt, guest"),
    "trials": _Twin("attempt, point, id", "arm, warmup, problem"),
    "deltas": _Twin("round, point, metric, control_name, arm_name"),
    "events": _Twin("id"),
    "attachments": _Twin("kind, attempt, point, arm"),
}
TABLE_NAMES = {table: table for table in _TWINS}
_TWIN_NAMES = {table: f"{table}_checksums" for table in _TWINS}


def checksum(*row: Any) -> int:
    """Part of the format. Spelling out the numbers as text would slow a long run's opening by 30%.

    Version 2 is marshal's last whose bytes depend on the values alone, and not on their identity.
    """
    return zlib.crc32(marshal.dumps(row, 2))


def add_checksums(db: sqlite3.Connection) -> None:
    """To a file that has none. It vouches for the rows as they are."""
    for table in _TWINS:
        add_twin(db, table)
    db.execute(
        "CREATE INDEX invalid_trials_checksums ON trials_checksums (point, arm, warmup, problem)"
        " WHERE problem IS NOT NULL"
    )


def add_twin(db: sqlite3.Connection, table: str) -> None:
    db.create_function("checksum", -1, checksum)
    columns, key = ", ".join(filter(None, _TWINS[table])), _TWINS[table].key
    db.execute(
        f"CREATE TABLE {table}_checksums ({columns}, checksum, PRIMARY KEY ({key})) WITHOUT ROWID"
    )
    db.execute(_fill_twin(db, table))


def keep_checksums(db: sqlite3.Connection) -> None:
    """From now on, for all that this connection writes, and for nobody else's changes."""
    db.create_function("checksum", -1, checksum)
    for table, twin in _TWINS.items():
        fill = f"{_fill_twin(db, table)} WHERE rowid = NEW.rowid"
        same = " AND ".join(f"{column} = OLD.{column}" for column in twin.key.split(", "))
        remove = f"DELETE FROM {table}_checksums WHERE {same}"
        for change, action in (("INSERT", fill), ("UPDATE", fill), ("DELETE", remove)):
            db.execute(
                f"CREATE TEMP TRIGGER {table}_{change} AFTER {change} ON main.{table}"
                f" BEGIN {action}; END"
            )


def _fill_twin(db: sqlite3.Connection, table: str) -> str:
    """From the values as they are stored, which SQLite may have converted."""
    copied = ", ".join(filter(None, _TWINS[table]))
    columns = ", ".join(row[1] for row in db.execute(f"PRAGMA table_info({table})"))
    return f"REPLACE INTO {table}_checksums SELECT {copied}, checksum({columns}) FROM {table}"


class Tables(NamedTuple):
    """Reads that raise sqlite3.DatabaseError for damage. Their SQL names a table as `{trials}`."""

    db: sqlite3.Connection
    format: int

    def ask(self, sql: str, *values: object) -> list[Row]:
        """A query that uses only columns which the twins have too."""
        with self._one_moment():
            answer = self.db.execute(sql.format_map(TABLE_NAMES), values).fetchall()
            if self.format >= FIRST_FORMAT:
                second = self.db.execute(sql.format_map(_TWIN_NAMES), values).fetchall()
                if checksum(answer) != checksum(second):
                    raise sqlite3.DatabaseError("rows have changed or are missing")
        return answer

    def read(
        self, table: str, clauses: str, *values: object, keep: Callable[[Row], Any] = tuple
    ) -> list[Any]:
        """What `keep` makes of each whole row. The `clauses` must settle their order."""
        sql = f"SELECT * FROM {table} {clauses.format_map(TABLE_NAMES)}"
        with self._one_moment(), contextlib.closing(self.db.execute(sql, values)) as rows:
            if self.format < FIRST_FORMAT:
                return list(map(keep, rows))
            sql = f"SELECT checksum FROM {table}_checksums {clauses.format_map(_TWIN_NAMES)}"
            kept = []
            for row, expected in zip_longest(rows, self.db.execute(sql, values).fetchall()):
                if row is None or (checksum(*row),) != expected:
                    raise sqlite3.DatabaseError(f"rows of '{table}' have changed or are missing")
                kept.append(keep(row))
            return kept

    def read_meta(self, key: str) -> str:
        if not (rows := self.read("meta", "WHERE key = ?", key)):
            raise sqlite3.DatabaseError(f"it has no {key}")
        return str(rows[0][1])

    def read_everything(self) -> None:
        for table, twin in _TWINS.items():
            if table == "attachments" and self.format < ATTACHING_FORMAT:
                continue
            self.read(table, f"ORDER BY {twin.key}", keep=bool)
            columns = ", ".join(filter(None, twin))
            ours, theirs = (f"SELECT {columns} FROM {x[table]}" for x in (TABLE_NAMES, _TWIN_NAMES))
            if self.db.execute(f"{theirs} EXCEPT {ours}").fetchall():
                raise sqlite3.DatabaseError(f"the checksums of '{table}' have changed")

    def _one_moment(self) -> contextlib.closing[sqlite3.Cursor]:
        """While a query has rows left, SQLite keeps all others to the same moment of a live run."""
        return contextlib.closing(self.db.execute("SELECT 1 FROM sqlite_master"))
