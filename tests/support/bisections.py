"""Bisections on a simulated host, and `git bisect` with fixed rounds on the same."""

import math
import statistics

from twinbench.stats.bisection import MOST_ROUNDS, Answer, Outcome, choose_move
from twinbench.stats.lineage import Lineage

MARGIN = 0.03


def normal(chance, spread=0.01):
    return lambda: chance.gauss(0, spread)


def sometimes_slow(chance):
    """One boot in ten is 10% slower."""
    return lambda: chance.gauss(0, 0.01) + math.log(1.1) * (chance.random() < 0.1)


def levels_with(steps, count=17):
    """`steps` maps a candidate to the slowdown that it brings."""
    return [
        sum(math.log1p(size) for at, size in steps.items() if at <= own) for own in range(count)
    ]


def bisect(levels, luck, lineage=None, broken=()):
    """The outcome, the boots that it took, and the candidates that were skipped."""
    lineage, answers, skipped = lineage or Lineage.row(len(levels)), {}, set()
    while not isinstance(move := choose_move(lineage, answers, skipped, MARGIN), Outcome):
        (_, control, arm, _), question, costs = move.pair, move.question, []
        if failing := {control, arm} & set(broken):
            skipped |= failing
            continue
        while question.answer(costs) is None and len(costs) < MOST_ROUNDS:
            costs.append(levels[arm] - levels[control] + luck() - luck())
        answers[move.pair] = Answer(question, costs)
    return move, 2 * sum(len(each.costs) for each in answers.values()), skipped


def bisect_with_fixed_rounds(levels, luck, rounds):
    """Each step is paired against the good end, and is bad beyond half of what the ends gave."""

    def measure(at):
        return statistics.fmean(levels[at] - levels[0] + luck() - luck() for _ in range(rounds))

    good, bad, steps = 0, len(levels) - 1, 1
    limit = measure(bad) / 2
    while bad - good > 1:
        middle, steps = (good + bad) // 2, steps + 1
        good, bad = (good, middle) if measure(middle) > limit else (middle, bad)
    return bad, 2 * rounds * steps
