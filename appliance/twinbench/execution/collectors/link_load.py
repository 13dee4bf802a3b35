"""How much went over the link to a driver on another machine, whoever sent it."""

import operator
from collections.abc import Callable, Mapping, Sequence

from twinbench.machines.replies import Finished
from twinbench.model.records import LINK_RATE, Trial

_NOMINAL = 1.1  # a virtual card that carries more than this share of its speed has made that up


class LinkLoad:
    def __init__(self, count_bits: Callable[[], Sequence[float]], speed: int | None) -> None:
        self._count_bits, self._speed, self._before = count_bits, speed, count_bits()

    def stop(self, finished: Finished) -> None:
        bits = max(0, *map(operator.sub, self._count_bits(), self._before))
        self._rate = bits / 1e6 / finished.elapsed if finished.elapsed else 0

    def add_to(self, trial: Trial, found: Mapping[str, float]) -> Trial:
        trial = trial.with_metrics({LINK_RATE: round(self._rate, 3)})
        if self._speed and self._rate <= self._speed * _NOMINAL:
            return trial.with_load("link", self._rate / self._speed)
        return trial
