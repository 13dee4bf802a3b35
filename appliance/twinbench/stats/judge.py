"""From the rounds so far to a verdict, and to whether more rounds are worth their time."""

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from twinbench.stats.delta import MAX_VALUE, Delta, Limit
from twinbench.stats.doubts import (
    BOTTLENECKS,
    Doubt,
    TimerStep,
    arm_fails,
    find_doubts,
    find_limits,
    find_step,
)
from twinbench.stats.estimate import Estimate, Groups, estimate
from twinbench.stats.interval import FIRST_INTERVAL, Interval

Verdict = Literal["worse", "better", "same", "undecided", "differs"]
Decision = Literal["go", "no-go", "not-decided"]

# A run does not stop on "no cost" sooner. A slow state that a fifth of an arm's boots have has then
# shown in 95% of runs, and no interval can allow for one that has not.
ROUNDS_TO_REASSURE = 14
_BEYOND_PRICING = math.log(4)  # a change of surely this factor is answer enough
_LARGEST_LOG = 700.0  # exp() overflows beyond, and an early interval can be that wide
_ANY = ("same", "better", "worse", "differs")


@dataclass(frozen=True)
class Rules:
    family: int  # the comparisons that share the error rate
    margin: float
    better: Literal["lower", "higher"] = "lower"
    resolution: float = 0.001
    limit: float | None = None  # of a gate; without one, the margin decides
    clipped: bool | None = None  # by a bottleneck; None leaves that to the trials' own marks
    unfit: str | None = None  # why these trials can have no verdict at all

    @property
    def threshold(self) -> float:
        return self.margin if self.limit is None else self.limit


@dataclass(frozen=True)
class Judgement:
    """Changes are fractions with the metric's own sign: 0.1 is 10% more."""

    rounds: int
    change: float | None = None  # the arm's mean over the control's
    interval: Interval | None = None
    verdict: Verdict = "undecided"
    settled: bool = False  # more rounds are not worth their time
    control: float | None = None  # means
    arm: float | None = None
    difference: float | None = None  # in the metric's unit, only where values include zero
    difference_interval: Interval | None = None
    loss: Interval | None = None  # what a gate may go by: the interval, with worse positive
    doubt: str | None = None  # why it may be worse than its interval says
    limited: int = Limit.NONE  # the bottleneck that clips the change
    failing: bool = False  # the arm's trials fail where the control's do not
    spread: float | None = None  # of the log ratio between rounds
    step: float = 0  # of a timer, by which the interval is wider whatever the rounds
    groups: Groups | None = None

    @property
    def bound(self) -> bool:
        return bool(self.limited)

    @property
    def withheld(self) -> str | None:
        """Why it is undecided, if that is not for want of rounds alone."""
        return self.doubt if self.verdict == "undecided" else None

    def decide(self, limit: float) -> Decision:
        """Only by the whole interval, so that noise neither trips a gate nor passes it."""
        if self.failing or (self.loss and self.loss.low > limit):
            return "no-go"
        return "go" if self.loss and self.loss.high <= limit and not self.doubt else "not-decided"


def judge(deltas: Sequence[Delta], rules: Rules) -> Judgement:
    """One comparison, from the deltas of its complete rounds."""
    failing = arm_fails(deltas, rules.margin)
    if not (counted := [delta for delta in deltas if not delta.void]):
        return Judgement(rounds=0, failing=failing)
    columns = controls, arms = list(zip(*(delta.means for delta in counted), strict=True))
    if all(delta.positive for delta in counted):
        step = _find_step(counted, rules)
        found = estimate(columns, _log_ratio, rules.family, rules.resolution)
        judgement = _judge_ticks(found, step, rules)
    else:
        judgement, step = _judge_difference(columns, rules), TimerStep(rules.resolution)
    # A few readings show no step.
    doubts = list(find_doubts(deltas, rules.margin, step if judgement.loss else TimerStep()))
    limited = _find_bottleneck(counted, rules)
    # A gain stands if it is the arm alone that could have gone faster.
    is_harmless = not rules.clipped and not find_limits(counted)[0]
    if limited and not (judgement.verdict == "better" and is_harmless):
        doubts.append(Doubt(BOTTLENECKS[limited], ("same",)))
    return replace(
        apply_doubts(judgement, doubts, rules),
        control=statistics.fmean(controls),
        arm=statistics.fmean(arms),
        limited=limited,
        failing=failing,
    )


def judge_interaction(
    first: Mapping[int, Delta], second: Mapping[int, Delta], rules: Rules
) -> Judgement:
    """Do two comparisons show the same change? Each maps a round's number to its delta."""

    def figure(means: Sequence[float]) -> float:
        return _log_ratio(means[2:]) - _log_ratio(means[:2])

    if not (columns := share_rounds([first, second])):
        return Judgement(rounds=0)
    found = estimate(columns, figure, rules.family, rules.resolution)
    # No gate goes by an interaction, so it has no limit to be clear of.
    judgement = _judge_ratio(found, replace(rules, limit=math.inf))
    if judgement.verdict in ("worse", "better"):
        judgement = replace(judgement, verdict="differs")
    return apply_doubts(replace(judgement, loss=None), doubt_parts([first, second], rules), rules)


def share_rounds(comparisons: Sequence[Mapping[int, Delta]]) -> list[tuple[float, ...]]:
    """Each comparison's two columns of means, over the rounds in which all have a ratio."""
    numbers = set.intersection(
        *({number for number, delta in each.items() if delta.positive} for each in comparisons)
    )
    rows = ([mean for each in comparisons for mean in each[n].means] for n in sorted(numbers))
    return list(zip(*rows, strict=True))


def doubt_parts(comparisons: Iterable[Mapping[int, Delta]], rules: Rules) -> list[Doubt]:
    """For a figure made of several comparisons, of which one that is clipped would seem unlike."""
    doubts: list[Doubt] = []
    for deltas in (list(each.values()) for each in comparisons):
        counted = [delta for delta in deltas if delta.positive]
        doubts += find_doubts(deltas, rules.margin, _find_step(counted, rules))
        if limited := _find_bottleneck(counted, rules):
            doubts.append(Doubt(BOTTLENECKS[limited], _ANY))
    return doubts


def apply_doubts(judgement: Judgement, doubts: Sequence[Doubt], rules: Rules) -> Judgement:
    if rules.unfit:
        return replace(judgement, verdict="undecided", loss=None, doubt=rules.unfit)
    verdict = judgement.verdict
    if against := [doubt for doubt in doubts if verdict in doubt.withholds]:
        settled = judgement.settled and any(doubt.lasting for doubt in against)
        return replace(judgement, verdict="undecided", settled=settled, doubt=against[0].reason)
    standing = [doubt for doubt in doubts if doubt.clouds_any or verdict == "undecided"]
    return replace(judgement, doubt=standing[0].reason) if standing else judgement


def as_change(log_ratio: float) -> float:
    return math.expm1(min(log_ratio, _LARGEST_LOG))


def as_cost(change: float, better: str | None) -> float:
    """The change in time per unit of work: 20% less throughput costs 25% more."""
    return as_change(-_log_ratio([1, 1 + change])) if better == "higher" else change


def _find_step(counted: Sequence[Delta], rules: Rules) -> TimerStep:
    step = find_step(counted)
    return step if step.size >= rules.resolution else TimerStep(rules.resolution)


def _judge_ticks(found: Estimate, step: TimerStep, rules: Rules) -> Judgement:
    """Rounding may have moved each arm's mean by half a tick."""
    judgement = _judge_ratio(found, rules)
    if not found.interval or step.size <= rules.resolution:
        return judgement
    size = step.size if step.seen else min(step.size, rules.margin)
    wide = Interval(found.interval.low - size, found.interval.high + size)
    widened = _judge_ratio(found._replace(interval=wide), rules)
    is_open = widened.loss and widened.loss.low <= rules.threshold < widened.loss.high
    return replace(widened, settled=judgement.settled and not is_open, step=size)


def _find_bottleneck(counted: Sequence[Delta], rules: Rules) -> int:
    if rules.clipped is False:
        return Limit.NONE
    return max(*find_limits(counted), Limit.OTHER if rules.clipped else Limit.NONE)


def _log_ratio(means: Sequence[float]) -> float:
    control, arm = (math.log(max(mean, math.ulp(0))) for mean in means)
    return arm - control


def _judge_ratio(found: Estimate, rules: Rules) -> Judgement:
    judgement = Judgement(found.rounds, as_change(found.value), spread=found.spread)
    if found.interval is None:
        return judgement
    interval = Interval(*map(as_change, found.interval))
    narrow = found.interval.half_width <= max(rules.margin, abs(found.value) / 4)
    narrow |= found.rounds > 2 and found.interval.lies_beyond(_BEYOND_PRICING)
    judgement = _weigh(judgement, interval, narrow, rules)
    return (
        replace(judgement, interval=interval, groups=found.groups) if judgement.loss else judgement
    )


def _judge_difference(columns: Sequence[Sequence[float]], rules: Rules) -> Judgement:
    """The margin and a gate's limit are then shares of the control's mean."""
    size = max(abs(statistics.fmean(columns[0])), 1 / MAX_VALUE)
    floor = abs(statistics.fmean(columns[0])) * rules.resolution
    found = estimate(columns, lambda means: means[1] - means[0], rules.family, floor)
    judgement = Judgement(found.rounds, difference=found.value)
    if found.interval is None:
        return judgement
    narrow = found.interval.half_width <= max(rules.margin * size, abs(found.value) / 4)
    shares = Interval(found.interval.low / size, found.interval.high / size)
    judgement = _weigh(judgement, shares, narrow, rules)
    return replace(judgement, difference_interval=found.interval) if judgement.loss else judgement


def _weigh(judgement: Judgement, interval: Interval, narrow: bool, rules: Rules) -> Judgement:
    """It is left as it is while there are too few rounds for any but a large change."""
    if judgement.rounds < FIRST_INTERVAL and not interval.lies_beyond(rules.margin):
        return judgement
    loss = interval if rules.better == "lower" else interval.mirrored()
    verdict: Verdict = "undecided"
    if interval.lies_within(rules.margin):
        verdict, narrow = "same", True
    elif interval.excludes_zero:
        verdict = "worse" if loss.low > 0 else "better"
    has_limit = rules.threshold < math.inf
    reassuring = -rules.margin <= loss.high <= rules.threshold and (
        has_limit or loss.low <= rules.margin
    )
    settled = (
        verdict != "undecided"
        and narrow
        and not loss.low <= rules.threshold < loss.high
        and (judgement.rounds >= ROUNDS_TO_REASSURE or not reassuring)
    )
    return replace(judgement, verdict=verdict, settled=settled, loss=loss)
