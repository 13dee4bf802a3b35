"""Reading a run's file, finished or live."""

import contextlib
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self

from twinbench.errors import StoreError
from twinbench.stats.delta import Delta, Side
from twinbench.store.connection import connect
from twinbench.store.deltas import Deltas, find_deltas, weigh_rounds
from twinbench.store.ownership import is_owned
from twinbench.store.records import (
    LIVE_STATES,
    Boot,
    DeltaKey,
    Event,
    RoundTrial,
    Spec,
    Status,
    Trial,
)
from twinbench.store.schema import FORMAT, SIDE_COLUMNS, explained, read_format

_TRIAL = "point, arm, number, warmup, trials.started, elapsed, metrics, problem, limited, steal"


class Run:
    """One open file. It may move between threads, but only one may use it at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with explained(path):
            self._db = connect(path)
            try:
                read_format(self._db, path)
                self._spec_text = self._meta("spec")
                self.spec = Spec.model_validate_json(self._spec_text)
            except BaseException:
                self._db.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads inside see one moment of a live run."""
        self._query("BEGIN")
        try:
            # It changes when a host is first reached.
            if (text := self._meta("spec")) != self._spec_text:
                with explained(self.path):
                    self.spec, self._spec_text = Spec.model_validate_json(text), text
            yield
        finally:
            self._db.rollback()

    def is_live(self) -> bool:
        return is_owned(self.path)

    def status(self, live: bool | None = None) -> Status:
        """A run that says it is going on, and that no process owns, was interrupted.

        Inside a snapshot, pass what `is_live` said before it began: a runner writes its last state
        and then lets go, so asking afterwards would take a run that just finished for killed.
        """
        live = self.is_live() if live is None else live
        with explained(self.path):
            status = Status.model_validate_json(self._meta("status"))
        if status.state in LIVE_STATES and not live:
            return status.model_copy(update={"state": "interrupted"})
        return status

    def round_seconds(self) -> list[float]:
        """How long each complete round took, pauses left out."""
        return list(self.rounds().values())

    def rounds(self, after: int = 0) -> dict[int, float]:
        """The complete ones: number -> seconds."""
        return dict(
            self._query(
                "SELECT round, seconds FROM attempts"
                f" WHERE state = 'complete' AND {_beyond('round', after)} ORDER BY round"
            )
        )

    def last_id(self, table: Literal["attempts", "trials"]) -> int:
        """It only grows."""
        return self._query(f"SELECT max(id) FROM {table}")[0][0] or 0

    def last_discarded(self, since_attempt: int) -> int | None:
        rows = self._query(
            "SELECT id FROM attempts WHERE id >= ? AND state = 'discarded' ORDER BY id",
            since_attempt,
        )
        return int(rows[-1][0]) if rows else None

    def complete_attempts(self) -> list[tuple[int, int]]:
        """Each complete round's number, and the attempt that holds its trials."""
        return self._query("SELECT round, id FROM attempts WHERE state = 'complete' ORDER BY round")

    def deltas(self) -> Deltas:
        return weigh_rounds(self.stored_deltas(), self.status(live=True).faults)

    def stored_deltas(self, after_round: int = 0) -> dict[DeltaKey, dict[int, Delta]]:
        """As each round gave them. Those of an earlier format are worked out from its trials."""
        found: dict[tuple[Any, ...], dict[int, Delta]] = defaultdict(dict)
        with explained(self.path):
            if read_format(self._db, self.path) < FORMAT:
                for number, attempt in self.complete_attempts()[after_round:]:
                    for key, delta in find_deltas(self.spec, self.trials(attempt), True).items():
                        found[key][number] = delta
            else:
                # One at a time: all the rows of a long run take more memory than their deltas.
                for row in self._db.execute(
                    f"SELECT * FROM deltas WHERE {_beyond('round', after_round)} ORDER BY round"
                ):
                    sides = row[5:-SIDE_COLUMNS], row[-SIDE_COLUMNS:]
                    found[row[1:5]][row[0]] = Delta(Side(*sides[0]), Side(*sides[1]))
            return {DeltaKey(*key): rounds for key, rounds in found.items()}

    def latest_boots(self, since_attempt: int = 0) -> dict[str, Boot]:
        rows = self._query(
            "SELECT arm, record, max(attempt) FROM boots"
            f" WHERE {_beyond('attempt', since_attempt - 1)} GROUP BY arm"
        )
        with explained(self.path):
            return {arm: Boot.model_validate_json(record) for arm, record, _ in rows}

    def latest_consoles(self) -> dict[str, str]:
        rows = self._query("SELECT guest, text, max(attempt) FROM consoles GROUP BY guest")
        return {guest: text for guest, text, _ in rows}

    def latest_host(self) -> dict[str, Any]:
        rows = self._query("SELECT host FROM attempts ORDER BY id DESC LIMIT 1")
        with explained(self.path):
            return dict(json.loads(rows[0][0])) if rows else {}

    def running_attempt(self) -> int | None:
        rows = self._query("SELECT id, state FROM attempts ORDER BY id DESC LIMIT 1")
        return int(rows[0][0]) if rows and rows[0][1] == "running" else None

    def trials(self, attempt: int, with_output: bool = False, after: int = 0) -> list[Trial]:
        rows = self._query(
            f"SELECT {_TRIAL}, iif(?, output, '') FROM trials"
            " WHERE attempt = ? AND id > ? ORDER BY id",
            with_output,
            attempt,
            after,
        )
        with explained(self.path):
            return list(map(_trial, rows))

    def point_trials(self, point: int, most: int, with_output: bool = False) -> list[RoundTrial]:
        """The latest of one point, in their order. Those of discarded rounds are among them."""
        rows = self._query(
            f"SELECT round, state, {_TRIAL}, iif(?, output, '')"
            " FROM attempts CROSS JOIN trials ON attempts.id = attempt WHERE point = ?"
            " ORDER BY attempts.id DESC, trials.id DESC LIMIT ?",
            with_output,
            point,
            most,
        )
        with explained(self.path):
            return [RoundTrial(row[0], row[1], _trial(row[2:])) for row in reversed(rows)]

    def invalid_trials(self, after: int = 0) -> list[tuple[int, str, int, str]]:
        """Point, arm, how many in rounds that count or may yet count, and the first reason."""
        rows = self._query(
            "SELECT point, arm, count(*), problem, min(trials.id)"
            " FROM trials INDEXED BY invalid_trials JOIN attempts ON attempts.id = attempt"
            " WHERE trials.id > ? AND problem IS NOT NULL AND NOT warmup AND state != 'discarded'"
            " GROUP BY point, arm",
            after,
        )
        return [row[:4] for row in rows]

    def events(self, after: int = 0) -> list[Event]:
        rows = self._query(f"SELECT * FROM events WHERE {_beyond('id', after)} ORDER BY id")
        return [Event(*row) for row in rows]

    def files(self) -> dict[str, bytes]:
        return dict(self._query("SELECT name, content FROM files"))

    def _meta(self, key: str) -> str:
        rows = self._query("SELECT value FROM meta WHERE key = ?", key)
        if not rows:
            raise StoreError(f"{self.path} is damaged: it has no {key}.", "Restore it from a copy.")
        return str(rows[0][0])

    def _query(self, sql: str, *values: object) -> list[Any]:
        with explained(self.path):
            return self._db.execute(sql, values).fetchall()


def _beyond(column: str, known: int) -> str:
    """A first reading scans, which meets damage that a search of the index would pass over."""
    return f"{column} > {known:d}" if known > 0 else "1"


def _trial(row: tuple[Any, ...]) -> Trial:
    return Trial._make((*row[:3], bool(row[3]), *row[4:6], json.loads(row[6]), *row[7:]))
