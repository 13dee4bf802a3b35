"""Every comparison and interaction of a run, judged."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from twinbench.plan.model import Comparison, Interaction
from twinbench.stats.delta import Delta
from twinbench.stats.interval import Interval
from twinbench.stats.judge import Judgement, Rules, as_change, judge, judge_interaction
from twinbench.store.records import DeltaKey, Spec
from twinbench.workloads.definition import Metric
from twinbench.workloads.points import Point

Deltas = Mapping[DeltaKey, Mapping[int, Delta]]
SINGLE_BOOT = "a single boot per arm cannot tell a change from that boot's luck"


@dataclass(frozen=True)
class Row:
    """One metric of one comparison at one point."""

    point: Point
    metric: Metric
    comparison: Comparison
    judgement: Judgement  # of complete rounds alone; a secondary metric's verdict is not shown
    history: tuple[float, ...]  # the change in each of those rounds
    provisional: Delta | None  # from the trials of the round under way

    @property
    def key(self) -> DeltaKey:
        pair = self.comparison
        return DeltaKey(self.point.index, self.metric.name, pair.control, pair.arm)

    @property
    def primary(self) -> bool:
        return self.metric.name == self.point.definition.primary.name

    @property
    def provisional_change(self) -> float | None:
        if self.provisional is None or self.provisional.log_ratio is None:
            return None
        return as_change(self.provisional.log_ratio)

    @property
    def loss(self) -> float | None:
        """The change, with the sign that makes worse positive."""
        return as_loss(self.metric, self.judgement)[0]

    @property
    def loss_interval(self) -> Interval | None:
        return as_loss(self.metric, self.judgement)[1]

    def is_worse_than(self, limit: float) -> bool:
        """Only if the whole interval is, so that noise cannot trip a gate."""
        return self.loss_interval is not None and self.loss_interval.low > limit

    def may_be_worse_than(self, limit: float) -> bool:
        interval = self.loss_interval
        return interval is None or interval.high > limit or self.judgement.withheld is not None


@dataclass(frozen=True)
class InteractionRow:
    point: Point
    interaction: Interaction
    judgement: Judgement


def as_loss(metric: Metric, judgement: Judgement) -> tuple[float | None, Interval | None]:
    change, interval = judgement.change, judgement.interval
    if metric.better == "lower" or change is None:
        return change, interval
    return -change, interval and Interval(-interval.high, -interval.low)


def rounds_of(
    deltas: Deltas, point: Point, metric: Metric, pair: Comparison
) -> Mapping[int, Delta]:
    return deltas.get(DeltaKey(point.index, metric.name, pair.control, pair.arm), {})


def judge_rows(spec: Spec, deltas: Deltas, provisional: Mapping[DeltaKey, Delta]) -> list[Row]:
    rows = []
    for point in spec.points:
        for pair in spec.plan.comparisons:
            for metric in point.definition.metrics:
                key = DeltaKey(point.index, metric.name, pair.control, pair.arm)
                rounds = list(deltas.get(key, {}).values())
                ratios = [delta.log_ratio for delta in rounds if delta.log_ratio is not None]
                judgement = judge(rounds, rules_for(spec, metric))
                if spec.imported and judgement.rounds == 1:
                    judgement = replace(judgement, withheld=SINGLE_BOOT)
                history = tuple(map(as_change, ratios))
                rows.append(Row(point, metric, pair, judgement, history, provisional.get(key)))
    return rows


def judge_interactions(spec: Spec, deltas: Deltas) -> list[InteractionRow]:
    rows = []
    for point in spec.points:
        metric = point.definition.primary
        for interaction in spec.plan.interactions:
            first, second = (
                rounds_of(deltas, point, metric, pair)
                for pair in (interaction.first, interaction.second)
            )
            judgement = judge_interaction(first, second, rules_for(spec, metric))
            rows.append(InteractionRow(point, interaction, judgement))
    return rows


def judge_each_round(
    spec: Spec, row: Row | InteractionRow, deltas: Deltas
) -> list[tuple[int, float | None, Judgement]]:
    """Each round's number, its own change, and the judgement as it stood after it."""
    metric = row.metric if isinstance(row, Row) else row.point.definition.primary
    pairs = (
        [row.comparison]
        if isinstance(row, Row)
        else [row.interaction.first, row.interaction.second]
    )
    found = [rounds_of(deltas, row.point, metric, pair) for pair in pairs]

    def judged(numbers: list[int]) -> Judgement:
        some = [{number: each[number] for number in numbers} for each in found]
        if isinstance(row, Row):
            return judge(list(some[0].values()), rules_for(spec, metric))
        return judge_interaction(some[0], some[1], rules_for(spec, metric))

    numbers = sorted(found[0].keys() & found[-1].keys())
    return [
        (number, judged([number]).change, judged(numbers[: at + 1]))
        for at, number in enumerate(numbers)
    ]


def open_points(spec: Spec, deltas: Deltas) -> set[int]:
    """The points that more rounds would still tell something about."""
    primary = [row for row in judge_rows(spec, deltas, {}) if row.primary]
    rows: list[Row | InteractionRow] = [*primary, *judge_interactions(spec, deltas)]
    return {row.point.index for row in rows if not row.judgement.settled}


def rules_for(spec: Spec, metric: Metric) -> Rules:
    return Rules(spec.family, spec.plan.stop.margin, metric.better, metric.resolution)
