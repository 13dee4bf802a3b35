"""Which two candidates to compare next, when that run can stop, and what the runs add up to.

The search itself may err, since it only says where to look. Whatever is reported rests on intervals
from fresh boots, and all of those share one error rate.
"""

import math
import statistics
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from twinbench.plan.model import Frozen
from twinbench.stats.estimate import Estimate, estimate
from twinbench.stats.interval import FIRST_INTERVAL, Interval
from twinbench.stats.lineage import Lineage

Kind = Literal["ends", "search", "confirm", "side"]
Ending = Literal["found", "untestable", "several", "too-small", "same", "better", "unclear"]

MOST_ROUNDS = 40  # of one step, unless the plan has a cap

_PASSES = 3  # of searching and confirming
# A third of the error rate each for the ends and the first confirmation. The last third is for
# the later confirmations, and in every pass for the two sides and a merged branch.
_MAIN_FAMILY, _OTHER_FAMILY = 3, 3 * (4 * _PASSES - 1)
_LOG_ODDS = 3.5  # at which a step of the search is believed
_MOST_SEARCH_ROUNDS = 10
_WHOLE = 0.75  # of the change, from which one step is taken for all of it
_FLOOR = 0.001
_UNKNOWN = Interval(-math.inf, math.inf)


class Question(Frozen):
    """Is the arm worse? Costs are logarithms of its ratio to the control, with worse positive."""

    kind: Kind
    family: int
    size: float  # the whole change; for the ends, the least that counts
    spread: float = 0  # between the rounds of earlier steps

    def estimate(self, costs: Sequence[float]) -> Estimate:
        return estimate([costs], lambda means: means[0], self.family, _FLOOR)

    def answer(self, costs: Sequence[float]) -> bool | None:
        """None while another round is needed."""
        if self.kind == "search" or len(costs) < 2:
            return self._weigh(costs) if self.kind == "search" and costs else None
        found = self.estimate(costs)
        (low, high), value, size = found.interval or _UNKNOWN, found.value, self.size
        if self.kind == "ends":
            is_small = high < size and (len(costs) >= FIRST_INTERVAL or high < -size)
            return False if is_small else (low > value / 4 > 0 or None)
        if self.kind == "side":
            return low > 0 or (False if high < size / 3 else None)
        if low > size / 3 and value >= _WHOLE * size:
            return True
        is_part = low > 0 and high - low < size * 2 / 3
        return False if is_part or high < size / 2 else None

    def _weigh(self, costs: Sequence[float]) -> bool | None:
        """Wald's test between no change and all of it."""
        spread = max(self.spread, statistics.stdev(costs) if costs[2:] else 0, _FLOOR)
        odds = self.size * sum(cost - self.size / 2 for cost in costs) / spread**2
        return odds > 0 if abs(odds) >= _LOG_ODDS or len(costs) >= _MOST_SEARCH_ROUNDS else None


class Pair(NamedTuple):
    """Two candidates, by their places. No two steps of a bisection have the same."""

    kind: Kind
    control: int
    arm: int
    turn: int = 0  # which pass


class Answer(NamedTuple):
    question: Question
    costs: Sequence[float]  # one for each round, of which there is at least one

    @property
    def value(self) -> float:
        return statistics.fmean(self.costs)

    @property
    def interval(self) -> Interval:
        return self.question.estimate(self.costs).interval or _UNKNOWN


class Move(NamedTuple):
    pair: Pair
    question: Question
    suspects: int  # that are left


class Outcome(Frozen):
    ending: Ending
    parts: tuple[Pair, ...] = ()  # steps that surely hold some of the change
    suspects: tuple[int, ...] = ()  # the culprit, or those that could not be told apart


class _Unanswered(Exception):
    def __init__(self, move: Move) -> None:
        self.move = move


def choose_move(
    lineage: Lineage, answers: Mapping[Pair, Answer], skipped: Collection[int], margin: float
) -> Move | Outcome:
    """It keeps no state, but goes through the answers so far from the start."""
    try:
        return _Search(lineage, answers, skipped).conclude(math.log1p(margin))
    except _Unanswered as unanswered:
        move = unanswered.move
        is_blocked = move.pair.control in skipped or move.pair.arm in skipped
        return Outcome(ending="unclear") if is_blocked else move


class _Search:
    def __init__(
        self, lineage: Lineage, answers: Mapping[Pair, Answer], skipped: Collection[int]
    ) -> None:
        self._lineage, self._answers, self._skipped = lineage, answers, skipped
        self._suspects = lineage.between(lineage.good, lineage.bad)
        self._size = 0.0
        self._elsewhere = 0.0  # the most that stretches which were set aside may hold

    def conclude(self, margin: float) -> Outcome:
        self._size = margin
        span = Pair("ends", self._lineage.good, self._lineage.bad)
        ends = self._ask(span)
        if not ends.question.answer(ends.costs):
            high = ends.interval.high
            return Outcome(
                ending="better" if high < 0 else "same" if high < margin else "too-small"
            )
        self._size = ends.value
        for turn in range(_PASSES):
            step, suspects = self._narrow(span, turn)
            sure = self._share_out(span, step)
            if sure == [step]:
                # A merge has all that its branch brings, though the search took that for good.
                branches = [Pair("side", *x, turn) for x in self._lineage.find_branches(step.arm)]
                if all(self._tell(branch, len(branches)) is False for branch in branches):
                    ending: Ending = "untestable" if suspects[1:] else "found"
                    return Outcome(ending=ending, parts=(step,), suspects=suspects)
                if not (sure := [branch for branch in branches if self._tell(branch)]):
                    return Outcome(ending="unclear", parts=(step,))
            if len(sure) != 1:
                return Outcome(ending="several" if sure else "unclear", parts=tuple(sure))
            [span] = sure
        return Outcome(ending="unclear", parts=(span,))

    def _share_out(self, span: Pair, step: Pair) -> list[Pair]:
        """What surely holds some of the change. The step alone must hold most of it."""
        if self._tell(step):
            return [step]
        ends = (span.control, step.control), (step.arm, span.arm)
        sides = [Pair("side", *each, step.turn) for each in ends if self._lineage.between(*each)]
        bounds = {part: self._ask(part).interval for part in (step, *sides)}
        sure = sorted((part for part in bounds if bounds[part].low > 0), key=lambda part: part.arm)
        self._elsewhere += sum(max(x.high, 0) for part, x in bounds.items() if part not in sure)
        return [] if sure == [step] and bounds[step].low <= self._elsewhere else sure

    def _tell(self, pair: Pair, among: int = 1) -> bool | None:
        answer = self._ask(pair, among)
        return answer.question.answer(answer.costs)

    def _narrow(self, span: Pair, turn: int) -> tuple[Pair, tuple[int, ...]]:
        """The step to confirm, and who may have made it."""
        lineage, bad = self._lineage, span.arm
        self._suspects = lineage.between(span.control, bad) & lineage.between(lineage.good, bad)
        while (middle := lineage.halve(self._suspects, {*self._skipped, bad})) is not None:
            answer = self._ask(Pair("search", span.control, middle, turn))
            if answer.value > self._size / 2:
                bad, self._suspects = middle, self._suspects & lineage.ancestry[middle]
            else:
                self._suspects &= ~lineage.ancestry[middle]
        parent, passed = lineage.find_parent(bad, self._skipped)
        suspects = {*lineage.list(self._suspects), *passed}
        return Pair("confirm", parent, bad, turn), tuple(sorted(suspects))

    def _ask(self, pair: Pair, among: int = 1) -> Answer:
        """`among` pairs share the error rate of one."""
        if pair not in self._answers:
            is_main = pair.kind in ("ends", "confirm") and not pair.turn
            question = Question(
                kind=pair.kind,
                family=_MAIN_FAMILY if is_main or pair.kind == "search" else _OTHER_FAMILY * among,
                size=self._size,
                spread=_pool_spread(self._answers.values()),
            )
            raise _Unanswered(Move(pair, question, self._suspects.bit_count()))
        return self._answers[pair]


def _pool_spread(answers: Iterable[Answer]) -> float:
    """Made larger where few rounds tell of it."""
    squares, freedom = 0.0, 0
    for answer in answers:
        squares += sum((cost - answer.value) ** 2 for cost in answer.costs)
        freedom += len(answer.costs) - 1
    return math.sqrt(squares / freedom) * (1 + 2 / freedom) if freedom else 0
