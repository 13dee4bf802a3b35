"""Writing a run's file. Only the process that owns the run does."""

import contextlib
import json
import sqlite3
import time
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from twinbench.errors import StoreError
from twinbench.model.attachments import ArmSettings, Profile
from twinbench.model.host import HostFacts
from twinbench.model.records import Boot, DeltaKey, EventKind, Trial
from twinbench.model.spec import Spec
from twinbench.model.status import Budget, Status
from twinbench.stats.delta import Delta
from twinbench.store.checksums import add_checksums, add_twin, keep_checksums
from twinbench.store.meta_json import write_spec
from twinbench.store.reader import Run
from twinbench.store.schema import (
    APPLICATION_ID,
    ATTACHMENTS,
    DELTAS,
    FORMAT,
    SIDE_COLUMNS,
    TABLES,
    explained,
    open_tables,
)

_TRIALS_IN_LOG = 200


def create_run(path: Path, spec: Spec, status: Status, files: Mapping[str, bytes]) -> None:
    """The file appears whole or not at all, and is private: a plan may hold secrets."""
    unfinished = path.with_suffix(".new")
    with contextlib.suppress(OSError):  # SQLite then meets the same obstacle
        unfinished.touch(0o600)  # its logs get the same mode
    try:
        with explained(path), contextlib.closing(sqlite3.connect(unfinished)) as db:
            db.executescript(f"PRAGMA application_id = {APPLICATION_ID}; BEGIN; {TABLES}")
            meta = {"spec": write_spec(spec), "status": status.model_dump_json()}
            db.executemany("INSERT INTO meta VALUES (?, ?)", meta.items())
            db.executemany("INSERT INTO files VALUES (?, ?)", files.items())
            _mark_format(db)
            add_checksums(db)
            db.commit()
            db.execute("PRAGMA journal_mode = WAL")
        unfinished.rename(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _mark_format(db: sqlite3.Connection) -> None:
    db.execute(f"PRAGMA user_version = {FORMAT}")
    db.execute("REPLACE INTO meta VALUES ('format', ?)", [str(FORMAT)])


class RunWriter(Run):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        # No flush after each trial: a power cut can lose only the round under way.
        self._query("PRAGMA synchronous = NORMAL")
        # SQLite's own checkpoints do not wait for viewers, and then leave the file half written.
        self._query("PRAGMA wal_autocheckpoint = 0")
        self._trials_in_log = 0
        self._held_up = False
        self._written: Status | None = None  # spares reading it back before every trial
        try:
            with self._explained():
                if self._tables.format < FORMAT:
                    self._upgrade()
                else:
                    keep_checksums(self._db)
        except BaseException:
            self.close()
            raise

    def _upgrade(self) -> None:
        """Whole or not at all. Only what was worked out from the trials is replaced."""
        self.check_integrity()  # or the checksums would vouch for damage
        with self.transaction():
            self._query(ATTACHMENTS)
            if self._is_older:
                self._renew_deltas()
                add_checksums(self._db)
            else:
                add_twin(self._db, "attachments")
            keep_checksums(self._db)
            _mark_format(self._db)
        self._tables = open_tables(self._db, self.path)

    def _renew_deltas(self) -> None:
        deltas = self.stored_deltas()
        self._query("DROP TABLE deltas")
        self._query(DELTAS)
        for key, rounds in deltas.items():
            for number, delta in rounds.items():
                self._add_delta(number, key, delta)

    def update(self, **changes: object) -> None:
        """Change some fields of the run's status. A wrong key or type is refused."""
        is_news = bool(changes.keys() - {"activity"})
        known = self.status(live=True) if is_news or not self._written else self._written
        status = Status.model_validate(dict(known) | changes)
        self._query("UPDATE meta SET value = ? WHERE key = 'status'", status.model_dump_json())
        self._written = None if self._db.in_transaction else status  # that may be rolled back
        if is_news:
            self._flush_early()

    def replace_spec(self, spec: Spec) -> None:
        """When its image has been built."""
        self._query("UPDATE meta SET value = ? WHERE key = 'spec'", write_spec(spec))
        self.spec = spec

    def fit(self, spec: Spec, budget: Budget, files: Mapping[str, bytes]) -> None:
        """When its host is first reached."""
        with self.transaction():
            self.replace_spec(spec)
            self._query("DELETE FROM files")
            for name, content in files.items():
                self._query("INSERT INTO files VALUES (?, ?)", name, content)
            self.update(budget=budget)

    def add_event(self, kind: EventKind, text: str) -> None:
        """A warning is stored once, however often it applies."""
        if kind == "warning" and self._query("SELECT 1 FROM events WHERE text = ?", text):
            return
        self._query("INSERT INTO events VALUES (NULL, ?, ?, ?)", time.time(), kind, text)
        self._flush_early()

    def begin_attempt(self, round_number: int, schedule: object, host: HostFacts) -> int:
        rows = self._query(
            "INSERT INTO attempts (round, state, started, schedule, host)"
            " VALUES (?, 'running', ?, ?, ?) RETURNING id",
            round_number,
            time.time(),
            json.dumps(schedule),
            host.model_dump_json(),
        )
        return int(rows[0][0])

    def add_boot(self, attempt: int, boot: Boot) -> None:
        self._query("INSERT INTO boots VALUES (?, ?, ?)", attempt, boot.arm, boot.model_dump_json())

    def add_settings(self, attempt: int, arm: str, settings: ArmSettings) -> None:
        self._attach(settings.model_dump_json(), "settings", attempt, 0, arm)

    def add_profile(self, attempt: int, point: int, arm: str, profile: Profile) -> None:
        self._attach(profile.model_dump_json(), "profile", attempt, point, arm)

    def _attach(self, record: str, *key: object) -> None:
        content = zlib.compress(record.encode())
        self._query("INSERT INTO attachments VALUES (?, ?, ?, ?, ?)", *key, content)

    def set_console(self, attempt: int, guest: str, text: str) -> None:
        self._query("INSERT OR REPLACE INTO consoles VALUES (?, ?, ?)", attempt, guest, text)

    def add_trial(self, attempt: int, trial: Trial) -> None:
        values = trial._asdict() | {"metrics": json.dumps(trial.metrics)}
        self._query(
            f"INSERT INTO trials (attempt, {', '.join(values)}) VALUES (?{', ?' * len(values)})",
            attempt,
            *values.values(),
        )
        self._trials_in_log += 1
        if self._trials_in_log >= _TRIALS_IN_LOG:
            self._flush_early()

    def set_aside(self, attempt: int, point: int) -> None:
        """Its trials are kept, and count no more than warm-ups do."""
        self._query("UPDATE trials SET warmup = 1 WHERE attempt = ? AND point = ?", attempt, point)

    def complete_attempt(
        self, attempt: int, seconds: float, deltas: Mapping[DeltaKey, Delta]
    ) -> None:
        with self.transaction():
            self._check_attempts("id = ?", attempt)
            [(round_number,)] = self._query(
                "UPDATE attempts SET state = 'complete', seconds = ? WHERE id = ? RETURNING round",
                seconds,
                attempt,
            )
            for key, delta in deltas.items():
                self._add_delta(round_number, key, delta)
        if not self._db.in_transaction:
            self.flush()

    def _add_delta(self, round_number: int, key: DeltaKey, delta: Delta) -> None:
        values = (round_number, *key, *delta.control[:SIDE_COLUMNS], *delta.arm[:SIDE_COLUMNS])
        self._query(f"INSERT INTO deltas VALUES (?{', ?' * (len(values) - 1)})", *values)

    def discard_unfinished(self, cause: str) -> None:
        self._check_attempts("state = 'running'")
        self._query(
            "UPDATE attempts SET state = 'discarded', cause = ? WHERE state = 'running'", cause
        )

    def _check_attempts(self, condition: str, *values: object) -> None:
        """Before they are changed, or their new checksums would vouch for damage."""
        self._read("attempts", f"WHERE {condition} ORDER BY id", *values)

    def flush(self) -> None:
        """Onto the disk and into the main file, so that a copy of that file alone is whole."""
        self._held_up = bool(self._query("PRAGMA wal_checkpoint(TRUNCATE)")[0][0])
        self._trials_in_log = 0

    def _flush_early(self) -> None:
        """Before the round's end, unless a viewer that is stuck let the last flush time out."""
        if not self._held_up and not self._db.in_transaction:
            self.flush()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        if self._db.in_transaction:  # it is part of a larger one
            yield
            return
        self._query("BEGIN IMMEDIATE")
        try:
            yield
            self._query("COMMIT")
        finally:
            self._db.rollback()


@contextlib.contextmanager
def writing_whole_run(path: Path, spec: Spec, status: Status) -> Iterator[RunWriter]:
    """For rounds that were measured elsewhere. The file appears with all of them or not at all."""
    hint = "Point TWINBENCH_HOME at a folder of your own."
    with StoreError.explaining(f"Cannot write to {path.parent}", hint):
        path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    try:
        create_run(unfinished, spec, status, {})
        with RunWriter(unfinished) as writer:
            with writer.transaction():
                yield writer
            writer.flush()
        unfinished.rename(path)
    finally:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{unfinished}{suffix}").unlink(missing_ok=True)
