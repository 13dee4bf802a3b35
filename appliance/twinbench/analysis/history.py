"""The runs of one host as series, with the places where each shifted."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from twinbench.model.history import Digest, Reading
from twinbench.stats.shifts import FEWEST_RUNS, Shift, find_shifts


class Sighting(NamedTuple):
    run: Digest
    reading: Reading

    @property
    def facts(self) -> dict[str, str]:
        return self.run.facts | self.reading.facts


class Series(NamedTuple):
    sightings: list[Sighting]  # the oldest first
    shifts: list[Shift]  # in logarithms

    @property
    def latest(self) -> Reading:
        return self.sightings[-1].reading

    def is_worse(self, shift: Shift) -> bool:
        return (shift.size > 0) == (self.latest.better == "lower")

    def find_changes(self, shift: Shift) -> dict[str, tuple[str, str]]:
        """What else was not as on the old level. A fact that either lacks is unknown."""
        before, after = (self.sightings[each].facts for each in (shift.before, shift.at))
        changed = {x: (before[x], after[x]) for x in after if before.get(x, after[x]) != after[x]}
        builds = {
            x.replace("kernel", "kernel build", 1) for x in changed if x.startswith("kernel in")
        }
        return {name: both for name, both in changed.items() if name not in builds}


class History(NamedTuple):
    host: str
    tags: tuple[str, ...]
    runs: int
    series: list[Series]  # those that shifted last come first
    labels: list[str]
    other_hosts: list[str]
    unreadable: list[str]


def find_series(digests: Sequence[Digest]) -> list[Series]:
    """What only one run measured is none."""
    found: dict[str, list[Sighting]] = defaultdict(list)
    for digest in sorted(digests, key=lambda each: each.created):
        for reading in digest.readings:
            found[reading.series].append(Sighting(digest, reading))
    family = sum(len(each) >= FEWEST_RUNS for each in found.values())
    series = [Series(each, _find_shifts(each, family)) for each in found.values() if each[1:]]
    series.sort(key=lambda x: (x.latest.point, x.latest.arm is None))
    return sorted(series, key=_last_shifted, reverse=True)


def _find_shifts(sightings: Sequence[Sighting], family: int) -> list[Shift]:
    values = [math.log(each.reading.value) for each in sightings]
    errors = [each.reading.error for each in sightings]
    return find_shifts(values, errors, math.log1p(sightings[-1].run.margin), family)


def _last_shifted(series: Series) -> str:
    return series.sightings[series.shifts[-1].at].run.created if series.shifts else ""
