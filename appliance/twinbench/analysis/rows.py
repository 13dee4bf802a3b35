"""Every comparison and interaction of a run, judged."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from twinbench.analysis.copies import blame_copies
from twinbench.analysis.deltas import Deltas
from twinbench.analysis.replay_fit import find_misfit
from twinbench.analysis.work import CPU, add_rounds, find_basis, find_cpu_parts
from twinbench.model.records import DeltaKey
from twinbench.model.spec import Spec
from twinbench.plan.comparisons import across_parameter
from twinbench.plan.model import Comparison, Interaction
from twinbench.stats.delta import Delta, Limit
from twinbench.stats.doubts import BOTTLENECKS, SPARE_THE_DRIVER, find_limits
from twinbench.stats.interval import Interval
from twinbench.stats.judge import Judgement, Rules, as_cost, judge, judge_interaction
from twinbench.workloads.counters import CORE_IMBALANCE
from twinbench.workloads.definition import Metric
from twinbench.workloads.points import Point

SINGLE_BOOT = "a single boot per arm cannot tell a change from that boot's luck"
UNLIKE_CPUS = "the arms differ in SMT, and a busy sibling thread counts as a whole CPU"
_UNLIKE_DRIVERS = (
    "the driver was saturated, and a host setting slows it too, so the change may be the driver's; "
    + SPARE_THE_DRIVER
)
_UNLIKE_PATHS = (
    "the arm that did worse was held back by its own link or driver, so the change may be theirs"
)


@dataclass(frozen=True)
class Row:
    """One metric of one comparison at one point."""

    point: Point
    metric: Metric
    comparison: Comparison
    rules: Rules
    judgement: Judgement  # of complete rounds alone; its verdict is shown only if it is `judged`
    history: tuple[float, ...]  # the change in each of those rounds
    set_aside: int  # trials that the host disturbed
    cpu: Judgement | None  # for each operation; in the primary row, where it is counted
    provisional: Delta | None = None  # from the trials of the round under way

    @property
    def key(self) -> DeltaKey:
        pair = self.comparison
        return DeltaKey(self.point.index, self.metric.name, pair.control, pair.arm)

    @property
    def primary(self) -> bool:
        return self.metric.name == self.point.definition.primary.name

    @property
    def judged(self) -> bool:
        return self.primary or self.metric.name in self.point.definition.judge

    @property
    def label(self) -> str:
        return self.point.label if self.primary else f"{self.point.label}: {self.metric.name}"

    @property
    def provisional_change(self) -> float | None:
        return self.provisional.change if self.provisional else None

    @property
    def means(self) -> tuple[float | None, float | None]:
        """The control's and the arm's. Until a round counts, those of the round under way."""
        if self.provisional and not self.judgement.rounds:
            return self.provisional.control.mean, self.provisional.arm.mean
        return self.judgement.control, self.judgement.arm

    @property
    def loss(self) -> tuple[float | None, Interval | None]:
        return _as_loss(self.metric, self.judgement)


@dataclass(frozen=True)
class InteractionRow:
    point: Point
    interaction: Interaction
    rules: Rules
    judgement: Judgement
    base: Point | None = None  # across a parameter: where the first comparison is measured

    @property
    def sides(self) -> list[tuple[Point, Comparison]]:
        return _list_sides(self.point, self.interaction, self.base)

    @property
    def metric(self) -> Metric:
        return self.point.definition.primary

    @property
    def loss(self) -> tuple[float | None, Interval | None]:
        return _as_loss(self.metric, self.judgement)


def _as_loss(metric: Metric, judgement: Judgement) -> tuple[float | None, Interval | None]:
    """The change and its interval, with the sign that makes worse positive."""
    change, interval = judgement.change, judgement.interval
    if metric.better != "higher" or change is None:
        return change, interval
    return -change, interval and interval.mirrored()


def rounds_of(
    deltas: Deltas, point: Point, metric: Metric, pair: Comparison
) -> Mapping[int, Delta]:
    return deltas.get(DeltaKey(point.index, metric.name, pair.control, pair.arm), {})


def judge_rows(
    spec: Spec, deltas: Deltas, limit: float | None, secondary: bool = True
) -> list[Row]:
    return [
        row
        for point in spec.points
        for pair in spec.plan.comparisons
        for row in _judge_point(spec, deltas, point, pair, limit, secondary)
    ]


def _judge_point(
    spec: Spec, deltas: Deltas, point: Point, pair: Comparison, limit: float | None, secondary: bool
) -> Iterator[Row]:
    definition, margin = point.definition, spec.plan.stop.margin
    own = rounds_of(deltas, point, definition.primary, pair).values()
    unfit = find_misfit(spec, deltas, point) or blame_copies(spec, point, pair, own)
    judged = Rules(spec.family, margin, limit=limit, unfit=unfit)
    # The other metrics, and the sum that is CPU per operation, share an error rate of their own.
    others = Rules(spec.family * len(definition.metrics), margin, limit=limit)
    cpu, unlike_cpus = None, spec.differs_in_smt(pair)
    parts = [rounds_of(deltas, point, each, pair) for each in find_cpu_parts(definition)]
    if parts and not unlike_cpus:
        cpu = judge(add_rounds(parts), replace(others, clipped=False, unfit=judged.unfit))

    for metric in definition.metrics if secondary else definition.judged:
        rounds = list(rounds_of(deltas, point, metric, pair).values())
        is_optional = metric.name == CORE_IMBALANCE.name and metric not in definition.judged
        if is_optional and all(delta.void for delta in rounds):  # as with one vCPU
            continue
        rules = judged if metric in definition.judged else others
        rules = replace(rules, better=metric.better or "lower", resolution=metric.resolution)
        if find_basis(metric) == CPU:
            if unlike_cpus and metric not in definition.judged:
                continue
            rules = replace(rules, clipped=False, unfit=UNLIKE_CPUS if unlike_cpus else rules.unfit)
        judgement, primary = judge(rounds, rules), metric is definition.primary
        if primary and find_basis(metric) == "throughput" and _lags(judgement, cpu, margin):
            judgement = judge(rounds, rules := replace(rules, clipped=True))
        if unfit := _blame_limit(spec, point, pair, _find_limit_of_loser(judgement, rounds, rules)):
            rules = replace(rules, clipped=False, unfit=unfit)
            judgement = judge(rounds, rules)
        if judgement.doubt in BOTTLENECKS.values() and _gains_on_both(judgement, cpu, margin):
            judgement = replace(judgement, doubt=None)
        if spec.imported and judgement.rounds == 1:
            judgement = replace(judgement, doubt=SINGLE_BOOT)
        history = tuple(change for delta in rounds if (change := delta.change) is not None)
        set_aside = sum(side.disturbed for delta in rounds for side in delta)
        own_cpu = cpu if primary and cpu and cpu.rounds else None
        yield Row(point, metric, pair, rules, judgement, history, set_aside, own_cpu)


def _lags(throughput: Judgement, cpu: Judgement | None, margin: float) -> bool:
    """If CPU per operation moved and throughput did not follow, something else sets the pace."""
    if not (throughput.interval and cpu and cpu.interval):
        return False
    least, most = sorted(as_cost(bound, "higher") for bound in throughput.interval)
    dearer = most >= -margin and cpu.interval.low > max(most, 0) + margin
    return dearer or (least <= margin and cpu.interval.high < min(least, 0) - margin)


def _blame_limit(spec: Spec, point: Point, pair: Comparison, of_loser: int) -> str | None:
    """If the arms do not share that bottleneck, the change is not even a lower bound."""
    if not of_loser or (of_loser == Limit.DRIVER and spec.has_own_driver):
        return None
    if spec.spans_machines(pair.control, pair.arm):
        return None if of_loser == Limit.OTHER and point.is_paced else _UNLIKE_PATHS
    return _UNLIKE_DRIVERS if spec.reboots_host and of_loser == Limit.DRIVER else None


def _find_limit_of_loser(judgement: Judgement, rounds: list[Delta], rules: Rules) -> int:
    if not (judgement.bound and judgement.change):
        return Limit.NONE
    arm_loses = (judgement.change > 0) == (rules.better == "lower")
    return find_limits([delta for delta in rounds if not delta.void])[arm_loses]


def _gains_on_both(throughput: Judgement, cpu: Judgement | None, margin: float) -> bool:
    """Then a bottleneck hides no loss."""
    return throughput.verdict == "better" and cpu is not None and cpu.decide(margin) == "go"


def judge_interactions(spec: Spec, deltas: Deltas, rows: list[Row]) -> list[InteractionRow]:
    rules = {(row.point.index, row.comparison): row.rules for row in rows if row.primary}
    found = []
    for point in spec.points:
        for each, base in _list_interactions(spec, point):
            sides, metric = _list_sides(point, each, base), point.definition.primary
            both = (rules[at.index, pair] for at, pair in sides)
            own = max(both, key=lambda x: (bool(x.unfit), bool(x.clipped)))
            first, second = (rounds_of(deltas, at, metric, pair) for at, pair in sides)
            judgement = judge_interaction(first, second, own)
            found.append(InteractionRow(point, each, own, judgement, base))
    return found


def _list_interactions(spec: Spec, point: Point) -> Iterator[tuple[Interaction, Point | None]]:
    yield from ((each, None) for each in spec.plan.interactions)
    if point.across and point.base is not None:
        for pair in spec.plan.comparisons:
            yield across_parameter(spec.plan, pair, point.across), spec.points[point.base]


def _list_sides(
    point: Point, interaction: Interaction, base: Point | None
) -> list[tuple[Point, Comparison]]:
    return [(base or point, interaction.first), (point, interaction.second)]


def judge_each_round(
    row: Row | InteractionRow, deltas: Deltas
) -> list[tuple[int, float | None, Judgement]]:
    """Each round's number, its own change, and the judgement as it stood after it."""
    sides = [(row.point, row.comparison)] if isinstance(row, Row) else row.sides
    found = [rounds_of(deltas, point, row.metric, pair) for point, pair in sides]

    def judged(numbers: list[int]) -> Judgement:
        some = [{number: each[number] for number in numbers} for each in found]
        if isinstance(row, Row):
            return judge(list(some[0].values()), row.rules)
        return judge_interaction(some[0], some[1], row.rules)

    numbers = sorted(found[0].keys() & found[-1].keys())
    return [
        (number, judged([number]).change, judged(numbers[: at + 1]))
        for at, number in enumerate(numbers)
    ]


def name_point(spec: Spec, row: Row) -> str:
    """With the two arms, unless the plan has no others."""
    if len(spec.plan.comparisons) == 1:
        return row.point.label
    return f"{row.point.label} ({row.comparison.arm} vs {row.comparison.control})"


def name_row(spec: Spec, row: Row) -> str:
    return f"{row.metric.name} of " * (not row.primary) + name_point(spec, row)
