"""What has been read of a run so far, so that the next reading takes only what is new."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from twinbench.stats.delta import Delta
from twinbench.store.reader import Run
from twinbench.store.records import Boot, DeltaKey, Event, Trial

Invalid = tuple[int, str, int, str]  # as in `Run.invalid_trials`


@dataclass(frozen=True, eq=False)
class Gathered:
    """Never changed, so threads may share it. Parts with nothing new are passed on as they are."""

    rounds: Mapping[int, float] = field(default_factory=dict)  # number -> seconds
    deltas: Mapping[DeltaKey, dict[int, Delta]] = field(default_factory=dict)  # not yet weighed
    under_way: Mapping[int, tuple[Trial, ...]] = field(default_factory=dict)  # by point
    invalid: tuple[Invalid, ...] = ()
    boots: Mapping[str, Boot] = field(default_factory=dict)
    events: tuple[Event, ...] = ()
    running: int | None = None  # the attempt of `under_way`
    last_attempt: int = 0
    last_discarded: int | None = None
    last_trial: int = 0

    def caught_up(self, run: Run, live: bool) -> Self:
        """Inside a snapshot of the same file. Only a live run has a round under way."""
        last_round = len(self.rounds)
        running = run.running_attempt() if live else None
        discarded = run.last_discarded(self.last_attempt) or self.last_discarded
        if self.last_trial and discarded == self.last_discarded:
            invalid = _add_invalid(self.invalid, run.invalid_trials(after=self.last_trial))
        else:  # from the start, since a discarded attempt takes its trials back
            invalid = tuple(run.invalid_trials())
        return type(self)(
            rounds={**self.rounds, **run.rounds(after=last_round)},
            deltas=self._add_deltas(run.stored_deltas(after_round=last_round)),
            under_way=self._add_trials(run, running) if running else {},
            invalid=invalid,
            boots=dict(sorted({**self.boots, **run.latest_boots(self.last_attempt)}.items())),
            events=(*self.events, *run.events(after=self.events[-1].id if self.events else 0)),
            running=running,
            last_attempt=run.last_id("attempts"),
            last_discarded=discarded,
            # An ended run still has its result if only its trials are damaged.
            last_trial=run.last_id("trials") if live else 0,
        )

    def _add_deltas(
        self, new: Mapping[DeltaKey, dict[int, Delta]]
    ) -> Mapping[DeltaKey, dict[int, Delta]]:
        if not new:
            return self.deltas
        return {**self.deltas, **{key: self.deltas.get(key, {}) | new[key] for key in new}}

    def _add_trials(self, run: Run, attempt: int) -> Mapping[int, tuple[Trial, ...]]:
        known, after = (self.under_way, self.last_trial) if attempt == self.running else ({}, 0)
        new: dict[int, list[Trial]] = {}
        for trial in run.trials(attempt, after=after):
            new.setdefault(trial.point, []).append(trial)
        return {**known, **{point: (*known.get(point, ()), *new[point]) for point in new}}


def _add_invalid(known: Iterable[Invalid], new: Iterable[Invalid]) -> tuple[Invalid, ...]:
    found: dict[tuple[int, str], Invalid] = {}
    for point, arm, count, reason in (*known, *new):
        before, first_reason = found.get((point, arm), (point, arm, 0, reason))[2:]
        found[point, arm] = point, arm, before + count, first_reason
    return tuple(sorted(found.values()))
