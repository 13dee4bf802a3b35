"""Reading a run's file, finished or live."""

import contextlib
import json
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, Self

from twinbench.analysis.deltas import Deltas, find_deltas, weigh_rounds
from twinbench.analysis.stopping import points_due
from twinbench.model.attachments import ArmSettings, Profile
from twinbench.model.host import HostFacts
from twinbench.model.records import Boot, DeltaKey, Event, Invalid, RoundTrial, Trial
from twinbench.model.status import LIVE_STATES, Status
from twinbench.stats.delta import Delta
from twinbench.store import older
from twinbench.store.checksums import ATTACHING_FORMAT, FIRST_FORMAT, Row
from twinbench.store.connection import connect
from twinbench.store.meta_json import read_spec, read_status
from twinbench.store.ownership import is_owned
from twinbench.store.schema import FORMAT, explained, open_tables, read_delta
from twinbench.workloads.points import Point


class Run:
    """One open file. It may move between threads, but only one may use it at a time.

    Whatever it returns has been checked for damage, and it reads no more than it is asked for.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with explained(path):
            self._db = connect(path)
            try:
                self._tables = open_tables(self._db, path)
                with self._explained():
                    self._spec_text = self._tables.read_meta("spec")
                    self.spec = read_spec(self._spec_text)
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
            with self._explained():
                if self._tables.format < FORMAT:  # a runner may have converted it
                    self._tables = open_tables(self._db, self.path)
                # It changes when a host is first reached.
                if (text := self._tables.read_meta("spec")) != self._spec_text:
                    self.spec, self._spec_text = read_spec(text), text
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
        with self._explained():
            status = read_status(self._tables.read_meta("status"))
        if status.state in LIVE_STATES and not live:
            return status.changed(state="interrupted")
        return status

    def stamp(self) -> object:
        """It changes with the status and with each round, but not from trial to trial.

        One query, and unchecked, since viewers ask often and show nothing of it.
        """
        return self._query(
            "SELECT json_remove(value, '$.activity'), (SELECT id || state FROM attempts"
            " ORDER BY id DESC LIMIT 1) FROM meta WHERE key = 'status'"
        )

    def round_seconds(self) -> list[float]:
        """How long each complete round took, pauses left out."""
        return list(self.rounds().values())

    def rounds(self, after: int = 0) -> dict[int, float]:
        """The complete ones: number -> seconds."""
        return dict(self._complete("round, seconds", after))

    def last_id(self, table: Literal["attempts", "trials"]) -> int:
        """It only grows."""
        source = {
            "attempts": "{attempts}",
            "trials": "{trials} WHERE attempt = (SELECT max(attempt) FROM {trials})",
        }
        return self._ask(f"SELECT max(id) FROM {source[table]}")[0][0] or 0

    def last_discarded(self, since_attempt: int) -> int | None:
        rows = self._ask(
            "SELECT id FROM {attempts} WHERE id >= ? AND state = 'discarded' ORDER BY id",
            since_attempt,
        )
        return int(rows[-1][0]) if rows else None

    def complete_attempts(self) -> list[tuple[int, int]]:
        """Each complete round's number, and the attempt that holds its trials."""
        return self._complete("round, id")

    def deltas(self) -> Deltas:
        return weigh_rounds(self.stored_deltas(), self.status(live=True).faults)

    def points_due(self) -> list[Point]:
        return points_due(self.spec, self.status(), self.round_seconds(), self.deltas())

    def stored_deltas(self, after_round: int = 0) -> dict[DeltaKey, dict[int, Delta]]:
        """As each round gave them. Those of format 1 are worked out from its trials."""
        found: dict[Row, dict[int, Delta]] = defaultdict(dict)

        def keep(row: Row) -> None:  # all the rows of a long run take more memory than its deltas
            found[row[1:5]][row[0]] = read_delta(row)

        with self._explained():
            if self._is_older and not after_round:
                older.check_deltas_alone(self._tables)
                if self.last_id("trials") <= older.FEW_TRIALS:
                    self.check_integrity()
            if self._tables.format == 1:
                for number, attempt in self._complete("round, id", after_round):
                    for key, delta in find_deltas(self.spec, self.trials(attempt), True).items():
                        found[key][number] = delta
            else:
                order = "ORDER BY round, point, metric, control_name, arm_name"
                self._read("deltas", f"WHERE {_beyond('round', after_round)} {order}", keep=keep)
            return {DeltaKey(*key): rounds for key, rounds in found.items()}

    def latest_boots(self, since_attempt: int = 0) -> dict[str, Boot]:
        boots = self._read(
            "boots",
            "WHERE (attempt, arm) IN (SELECT max(attempt), arm FROM {boots}"
            f" WHERE {_beyond('attempt', since_attempt - 1)} GROUP BY arm) ORDER BY arm",
            keep=lambda row: (row[1], Boot.model_validate_json(row[2])),
        )
        return dict(boots)

    def latest_consoles(self) -> dict[str, str]:
        rows = self._read(
            "consoles",
            "WHERE (attempt, guest) IN (SELECT max(attempt), guest FROM {consoles} GROUP BY guest)"
            " ORDER BY guest",
        )
        return {guest: text for _, guest, text in rows}

    def arm_settings(self, arm: str) -> ArmSettings | None:
        found = self._attached("kind = 'settings' AND arm = ?", arm)
        with self._explained():
            return ArmSettings.model_validate_json(found[0][2]) if found else None

    def profiles(self, attempt: int) -> dict[tuple[int, str], Profile]:
        """By point and arm."""
        found = self._attached("kind = 'profile' AND attempt = ?", attempt)
        with self._explained():
            return {(point, arm): Profile.model_validate_json(text) for point, arm, text in found}

    def _attached(self, condition: str, value: object) -> list[tuple[int, str, bytes]]:
        if self._tables.format < ATTACHING_FORMAT:
            return []
        rows = self._read("attachments", f"WHERE {condition} ORDER BY attempt, point, arm", value)
        return [(point, arm, zlib.decompress(content)) for _, _, point, arm, content in rows]

    def latest_host(self) -> HostFacts | None:
        rows = self._read("attempts", "ORDER BY id DESC LIMIT 1")
        with self._explained():
            facts = HostFacts.model_validate_json(rows[0][6] if rows else "{}")
        return facts if facts.model_fields_set else None

    def running_attempt(self) -> int | None:
        rows = self._ask("SELECT id, state FROM {attempts} ORDER BY id DESC LIMIT 1")
        return int(rows[0][0]) if rows and rows[0][1] == "running" else None

    def trials(self, attempt: int, with_output: bool = False, after: int = 0) -> list[Trial]:
        return self._read(
            "trials",
            "WHERE attempt = ? AND id > ? ORDER BY id",
            attempt,
            after,
            keep=lambda row: _trial(row, with_output),
        )

    def point_trials(self, point: int, most: int, with_output: bool = False) -> list[RoundTrial]:
        """The latest of one point, in their order. Those of discarded rounds are among them."""
        found: list[RoundTrial] = []
        attempts = self._ask("SELECT id, round, state FROM {attempts} ORDER BY id DESC")
        for attempt, number, state in attempts:
            if len(found) < most:
                trials = self._read(
                    "trials",
                    "WHERE attempt = ? AND point = ? ORDER BY id DESC LIMIT ?",
                    *(attempt, point, most - len(found)),
                    keep=lambda row: _trial(row, with_output),
                )
                found += (RoundTrial(number, state, trial) for trial in trials)
        return found[::-1]

    def invalid_trials(self, after: int = 0) -> list[Invalid]:
        """In rounds that count, or may yet count."""
        rows = self._ask(
            "SELECT point, arm, count(*), problem, min(trial.id) FROM {trials} AS trial"
            " INDEXED BY invalid_{trials} JOIN {attempts} ON {attempts}.id = attempt"
            " WHERE trial.id > ? AND problem IS NOT NULL AND NOT warmup AND state != 'discarded'"
            " GROUP BY point, arm ORDER BY point, arm",
            after,
        )
        return [row[:4] for row in rows]

    def events(self, after: int = 0) -> list[Event]:
        return self._read("events", f"WHERE {_beyond('id', after)} ORDER BY id", keep=Event._make)

    def files(self) -> dict[str, bytes]:
        return dict(self._read("files", "ORDER BY name"))

    def check_integrity(self) -> None:
        """Reads every page and every row, which takes seconds for a million trials."""
        with self._explained():
            [(finding,)] = self._query("PRAGMA integrity_check(1)")
            if finding != "ok":
                raise sqlite3.DatabaseError(finding.splitlines()[-1])
            if not self._is_older:
                self._tables.read_everything()
                return
            older.check_deltas_alone(self._tables)
            for number, attempt in self.complete_attempts():
                older.check_round(self._tables, self.spec, number, self.trials(attempt))

    @property
    def _is_older(self) -> bool:
        return self._tables.format < FIRST_FORMAT

    def _explained(self) -> contextlib.AbstractContextManager[None]:
        return explained(self.path, self._is_older)

    def _complete(self, columns: str, after: int = 0) -> list[Any]:
        """No attempt has a lower id than its round's number, which spares the twin an index."""
        return self._ask(
            f"SELECT {columns} FROM {{attempts}} WHERE state = 'complete'"
            f" AND {_beyond('round', after)} AND {_beyond('id', after)} ORDER BY id"
        )

    def _ask(self, sql: str, *values: object) -> list[Any]:
        with self._explained():
            return self._tables.ask(sql, *values)

    def _read(
        self, table: str, clauses: str, *values: object, keep: Callable[[Row], Any] = tuple
    ) -> list[Any]:
        with self._explained():
            return self._tables.read(table, clauses, *values, keep=keep)

    def _query(self, sql: str, *values: object) -> list[Any]:
        """Unchecked, so not for reading rows."""
        with self._explained():
            return self._db.execute(sql, values).fetchall()


def _beyond(column: str, known: int) -> str:
    """A first reading scans, which meets damage that a search of the index would pass over."""
    return f"{column} > {known:d}" if known > 0 else "1"


def _trial(row: Row, with_output: bool) -> Trial:
    output = row[12] if with_output else ""
    return Trial._make((*row[2:5], bool(row[5]), *row[6:8], json.loads(row[8]), *row[9:12], output))
