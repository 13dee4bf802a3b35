"""A run's result at one moment: all that a screen or a report shows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from twinbench.analysis import cautions
from twinbench.analysis.deltas import Deltas, find_deltas, weigh_rounds
from twinbench.analysis.fleet import Fleet
from twinbench.analysis.gate import Gate
from twinbench.analysis.hiding import Hider
from twinbench.analysis.microcode import find_microcode_labels, list_revisions
from twinbench.analysis.probes import find_probes
from twinbench.analysis.rows import InteractionRow, Row, judge_interactions, judge_rows
from twinbench.analysis.why import Why, find_why
from twinbench.mitigations.exposure import more_exposed
from twinbench.model.host import HostFacts
from twinbench.model.records import Boot, Event, Probe, RunRecords
from twinbench.model.spec import Label, Spec
from twinbench.model.status import LIVE_STATES, Focus, Status
from twinbench.model.usage import Usage, add_usage
from twinbench.plan.model import Arm, Comparison
from twinbench.verify.changes import Difference, differences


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
    host: HostFacts
    arms: tuple[ArmResult, ...]
    differences: dict[Comparison, tuple[Difference, ...]]
    rows: tuple[Row, ...]
    interactions: tuple[InteractionRow, ...]
    labels: tuple[Label, ...]
    keyed_warnings: dict[object, str]
    events: tuple[Event, ...]
    deltas: Deltas
    usage: Mapping[tuple[int, str], Usage]  # by point and arm, if any machine is reached by SSH
    probes: Mapping[tuple[int, str], Sequence[Probe]]  # likewise, at points with a latency target
    # As stored, for the next reading. Whatever else is read from the file must pass the hider.
    records: RunRecords = field(compare=False, repr=False)
    stored_status: Status = field(compare=False, repr=False)
    hider: Hider = field(compare=False, repr=False)
    # What a report's reader asks of it.
    fleet: Fleet | None = None
    gate: Gate | None = None

    @property
    def limit(self) -> float:
        """That the decision goes by: the reader's, else the run's own, else its margin."""
        given = self.gate.limit if self.gate else self.status.limit
        return self.spec.plan.stop.margin if given is None else given

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(self.keyed_warnings.values())

    @property
    def unverified(self) -> bool:
        return any(arm.boot and not arm.verified for arm in self.arms)

    @property
    def revisions(self) -> dict[str, str]:
        """Each arm's microcode, where the plan sets any."""
        return list_revisions(self.spec, {x.arm.name: x.boot for x in self.arms if x.boot})

    @property
    def microcode_unloaded(self) -> bool:
        return any(label.name == "microcode" for label in self.labels)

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

    @property
    def judged_rows(self) -> list[Row]:
        return [row for row in self.rows if row.judged]

    @cached_property
    def why(self) -> list[Why]:
        return find_why(self.hider, self.records)

    def boot_of(self, arm: str) -> Boot | None:
        return next(each.boot for each in self.arms if each.arm.name == arm)

    def usage_of(self, arms: Iterable[Arm]) -> Usage:
        names = {arm.name for arm in arms}
        return add_usage(each for (_, arm), each in self.usage.items() if arm in names)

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
    def seconds_left(self) -> float | None:
        return self.spec.seconds_left(self.status, self.round_seconds) if self.live else None


def make_result(
    file: Path,
    hider: Hider,
    stored_status: Status,
    host: HostFacts,
    stored: RunRecords,
    earlier: Result | None = None,
) -> Result:
    """Every sentence and figure is made from records that have passed the hider."""
    spec, status = hider.spec, hider.hide_in_status(stored_status)
    records = hider.hide_in_records(stored)
    known = earlier.records if earlier else RunRecords()
    if earlier and records.deltas is known.deltas and _terms(status) == _terms(earlier.status):
        deltas, interactions = earlier.deltas, earlier.interactions
        rows = _with_new_trials(spec, earlier.rows, known, records)
    else:
        deltas = weigh_rounds(records.deltas, status.faults)
        judged = judge_rows(spec, deltas, status.limit)
        interactions = tuple(judge_interactions(spec, deltas, judged))
        rows = _with_new_trials(spec, tuple(judged), RunRecords(), records)
    boots = records.boots
    return Result(
        file=file,
        spec=spec,
        status=status,
        round_seconds=tuple(records.rounds.values()),
        host=hider.hide_in_facts(host),
        arms=tuple(ArmResult(arm, boots.get(arm.name)) for arm in spec.plan.arms),
        differences={
            pair: differences(boots[pair.control].observation, boots[pair.arm].observation)
            for pair in spec.plan.comparisons
            if pair.control in boots and pair.arm in boots
        },
        rows=rows,
        interactions=interactions,
        labels=cautions.find_labels(spec, boots, host, hider.stored)
        + find_microcode_labels(spec, boots),
        keyed_warnings=cautions.find_warnings(
            spec, status, records.events, records.invalid, rows, boots
        ),
        events=records.events,
        deltas=deltas,
        usage=records.usage,
        # The round under way counts until there is another.
        probes=records.probes or find_probes(spec, chain.from_iterable(records.under_way.values())),
        records=stored,
        stored_status=stored_status,
        hider=hider,
    )


def _terms(status: Status) -> object:
    return status.faults, status.limit


def _with_new_trials(
    spec: Spec, rows: tuple[Row, ...], known: RunRecords, records: RunRecords
) -> tuple[Row, ...]:
    """The judgements stand, since they come from complete rounds alone."""
    before, now = known.under_way, records.under_way
    points = {point for point in (*before, *now) if before.get(point) is not now.get(point)}
    if not points:
        return rows
    trials = chain.from_iterable(now.get(point, ()) for point in points)
    provisional = find_deltas(spec, trials, finished=False)
    return tuple(
        replace(row, provisional=provisional.get(row.key)) if row.point.index in points else row
        for row in rows
    )
