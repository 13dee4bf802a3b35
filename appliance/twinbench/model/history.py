"""The little that history keeps of a run."""

from typing import NamedTuple


class Reading(NamedTuple):
    """One run's place in one series."""

    series: str  # the same in runs that measured the same thing
    point: str  # its label
    metric: str
    unit: str
    better: str
    control: str
    arm: str | None  # None for the control's own level
    value: float  # that level, or the arm's ratio to it
    error: float  # the standard error of its logarithm
    low: float | None
    high: float | None
    verdict: str | None
    facts: dict[str, str]  # of its arms and its workload, which may change from run to run


class Digest(NamedTuple):
    run: str
    created: str
    title: str
    margin: float
    labels: list[str]
    facts: dict[str, str]  # of its host
    readings: list[Reading]
