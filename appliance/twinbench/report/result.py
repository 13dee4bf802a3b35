"""A run's result at one moment: all that a screen or a report shows."""

import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from twinbench.mitigations.exposure import more_exposed
from twinbench.mitigations.verify import Difference, differences
from twinbench.plan.model import Arm, Comparison
from twinbench.report import cautions
from twinbench.report.capacity.fleet import Fleet
from twinbench.report.rows import (
    Deltas,
    InteractionRow,
    Row,
    find_deltas,
    judge_interactions,
    judge_rows,
)
from twinbench.stats.interval import rounds_for_first_interval
from twinbench.store.reader import Run
from twinbench.store.records import LIVE_STATES, Boot, Event, Focus, Spec, Status


@dataclass(frozen=True)
class ArmResult:
    arm: Arm  # as asked for
    boot: Boot | None  # as last observed

    @property
    def verified(self) -> bool:
        return self.boot is not None and self.boot.verification.verified


@dataclass(frozen=True)
class Result:
    file: Path
    spec: Spec
    status: Status
    round_seconds: tuple[float, ...]
    host: dict[str, Any]
    arms: tuple[ArmResult, ...]
    differences: dict[Comparison, tuple[Difference, ...]]
    rows: tuple[Row, ...]
    interactions: tuple[InteractionRow, ...]
    labels: tuple[cautions.Label, ...]
    warnings: tuple[str, ...]
    events: tuple[Event, ...]
    deltas: Deltas
    # What a report's reader asks of it.
    fleet: Fleet | None = None
    limit: float | None = None  # of --fail-if-worse

    @property
    def imported(self) -> bool:
        """Then nothing is known of the host or the guests."""
        return bool(self.spec.imported)

    @property
    def live(self) -> bool:
        return self.status.state in LIVE_STATES

    @property
    def rounds(self) -> int:
        return len(self.round_seconds)

    @property
    def focus(self) -> Focus | None:
        """Unless its rounds are over."""
        focus = self.status.focus
        return focus if focus and focus.last > self.rounds else None

    @property
    def primary_rows(self) -> list[Row]:
        return [row for row in self.rows if row.primary]

    def boot_of(self, arm: str) -> Boot | None:
        return next(each.boot for each in self.arms if each.arm.name == arm)

    def given_up(self, arm: str, other: str) -> list[str]:
        """The flaws that `arm` leaves further open than `other`, in its guest or on its host."""
        ours, theirs = self.boot_of(arm), self.boot_of(other)
        if not (ours and theirs):
            return []
        found = more_exposed(ours.observation, theirs.observation)
        if ours.host and theirs.host:
            found += more_exposed(ours.host, theirs.host)
        return list(dict.fromkeys(each.name for each in found))

    @property
    def first_interval_round(self) -> int:
        return rounds_for_first_interval(self.spec.family)

    @property
    def seconds_left(self) -> float | None:
        """At most: points that settle leave early. An estimate until a round has been timed."""
        timed = self.round_seconds[-3:]
        pace = statistics.fmean(timed) if timed else self.spec.estimated_round_seconds
        if not self.live or pace is None:
            return None
        budget, activity = self.status.budget, self.status.activity
        under_way = activity.steps_done / activity.steps if activity.steps else 0
        left = (budget.rounds - self.rounds - under_way) * pace
        if budget.seconds is not None:
            left = min(left, budget.seconds - sum(self.round_seconds))
        return max(left, 0)


def read_result(run: Run) -> Result:
    live = run.is_live()
    with run.snapshot():
        spec, status = run.spec, run.status(live)
        attempt = run.running_attempt() if status.state in LIVE_STATES else None
        under_way = run.trials(attempt) if attempt else []
        deltas, boots, events = run.deltas(), run.latest_boots(), run.events()
        round_seconds, host, invalid = run.round_seconds(), run.latest_host(), run.invalid_trials()

    rows = judge_rows(spec, deltas, find_deltas(spec, under_way, finished=False))
    return Result(
        file=run.path,
        spec=spec,
        status=status,
        round_seconds=tuple(round_seconds),
        host=host,
        arms=tuple(ArmResult(arm, boots.get(arm.name)) for arm in spec.plan.arms),
        differences={
            pair: differences(boots[pair.control].observation, boots[pair.arm].observation)
            for pair in spec.plan.comparisons
            if pair.control in boots and pair.arm in boots
        },
        rows=tuple(rows),
        interactions=tuple(judge_interactions(spec, deltas)),
        labels=cautions.find_labels(spec, boots),
        warnings=cautions.find_warnings(spec, status, events, invalid, rows),
        events=tuple(events),
        deltas=deltas,
    )
