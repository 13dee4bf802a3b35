"""Writing a whole run at once, from rounds that were measured elsewhere."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from twinbench.errors import StoreError
from twinbench.model.host import HostFacts
from twinbench.model.records import DeltaKey, Trial
from twinbench.model.spec import Spec
from twinbench.model.status import Status
from twinbench.stats.delta import Delta
from twinbench.store.writer import RunWriter, create_run


class FinishedRound(NamedTuple):
    trials: Sequence[Trial]
    deltas: Mapping[DeltaKey, Delta]


class _BulkWriter(RunWriter):
    def add_all(self, rounds: Sequence[FinishedRound], warnings: Iterable[str]) -> None:
        with self._transaction():
            for number, (trials, deltas) in enumerate(rounds, 1):
                attempt = self.begin_attempt(number, {}, HostFacts())
                for trial in trials:
                    self.add_trial(attempt, trial)
                self._record_completion(attempt, 0, deltas)
            for warning in warnings:
                self.add_event("warning", warning)
        self.flush()


def create_finished_run(
    path: Path,
    spec: Spec,
    rounds: Sequence[FinishedRound],
    status: Status,
    warnings: Iterable[str],
) -> None:
    """The file appears whole or not at all."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(
            f"Cannot write to {path.parent}: {error.strerror}.",
            "Point TWINBENCH_HOME at a folder of your own.",
        ) from error
    unfinished = path.with_suffix(".part")
    try:
        create_run(unfinished, spec, status, {})
        with _BulkWriter(unfinished) as writer:
            writer.add_all(rounds, warnings)
        unfinished.rename(path)
    finally:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{unfinished}{suffix}").unlink(missing_ok=True)
