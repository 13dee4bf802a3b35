"""What a collector does. A new one is made for each trial."""

from collections.abc import Mapping
from typing import Protocol

from twinbench.machines.protocols import Machine
from twinbench.machines.replies import Finished
from twinbench.model.records import Trial
from twinbench.stats.delta import is_usable
from twinbench.workloads.points import Point


class Collector(Protocol):
    def __init__(self, point: Point, machine: Machine) -> None:
        """Starts collecting, just before the timed command."""

    def stop(self, finished: Finished) -> None:
        """Just after it, in the opposite order."""

    def add_to(self, trial: Trial, found: Mapping[str, float]) -> Trial:
        """`found` has every number that was read from the command's output."""


def with_metrics(trial: Trial, metrics: Mapping[str, float]) -> Trial:
    """A workload's own metric of the same name stays."""
    usable = {name: value for name, value in metrics.items() if is_usable(value)}
    return trial._replace(metrics=usable | trial.metrics)
