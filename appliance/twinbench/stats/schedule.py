"""The order of boots and trials, which decides what drift on the host can be mistaken for."""

import random
from collections.abc import Sequence
from typing import NamedTuple


class Step(NamedTuple):
    """One trial to run. Trials with the same number are paired across arms."""

    arm: str
    number: int
    warmup: bool


def boot_order(arms: Sequence[str], round_number: int) -> list[str]:
    """Alternated, not drawn: a few rounds are too few for chance to balance."""
    return list(arms) if round_number % 2 else list(reversed(arms))


def schedule_trials(
    arms: Sequence[str], *, trials: int, warmup: int, seed: int, round_number: int, point: int
) -> list[Step]:
    """Warm-up, then blocks of a random order and its reverse (ABBA or BAAB for two arms).

    Each point draws from its own stream, so leaving one out changes no other's order.
    """
    rng = random.Random(f"{seed}/{round_number}/{point}")
    steps = []
    for count, is_warmup in ((warmup, True), (trials, False)):
        order = list(arms)
        for number in range(count):
            if number % 2:
                order.reverse()
            else:
                rng.shuffle(order)
            steps += [Step(arm, number, is_warmup) for arm in order]
    return steps
