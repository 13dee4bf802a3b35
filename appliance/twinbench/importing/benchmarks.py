"""What one file of a benchmarking tool holds, before it is known whose boot it was."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from twinbench.errors import InputError
from twinbench.importing.measurements import MAX_ROWS, Quantity, fit_name, refuse_over
from twinbench.plan.arms import MAX_ARMS
from twinbench.stats.delta import MAX_VALUE
from twinbench.workloads.definition import MAX_METRICS, MAX_UNIT
from twinbench.workloads.directions import Better
from twinbench.workloads.points import MAX_POINTS

Pairs = tuple[tuple[str, str], ...]


class BenchmarkId(NamedTuple):
    """What was measured."""

    workload: str
    arm: str | None = None  # where the tool itself compares things
    params: Pairs = ()
    traits: Pairs = ()  # they become parameters where workloads of one name differ in them


@dataclass
class Benchmark:
    problems: list[str | None] = field(default_factory=list)  # one for each trial
    values: dict[Quantity, list[float | None]] = field(default_factory=dict)  # the primary first
    means: dict[Quantity, float] = field(default_factory=dict)  # over all its trials


@dataclass
class Results:
    name: str
    path: Path
    count: int  # of measurements, with those of earlier files
    tool: str = ""
    benchmarks: dict[BenchmarkId, Benchmark] = field(default_factory=dict)
    left_out: dict[str, dict[str, None]] = field(default_factory=dict)  # names, by the reason
    warnings: list[str] = field(default_factory=list)
    _workloads: set[BenchmarkId] = field(default_factory=set)

    def add_trial(
        self,
        subject: BenchmarkId,
        values: Mapping[Quantity, float | None],
        problem: str | None = None,
    ) -> None:
        """A failed one needs no values."""
        if subject not in self.benchmarks:
            self._begin(subject)
        benchmark = self.benchmarks[subject]
        for quantity in values:
            if quantity not in benchmark.values:
                benchmark.values[quantity] = [None] * len(benchmark.problems)
                self.count += len(benchmark.problems)
                refuse_over(
                    self.name, len(benchmark.values), MAX_METRICS, "metrics of one workload"
                )
        for quantity, column in benchmark.values.items():
            column.append(self._checked(values.get(quantity)))
        benchmark.problems.append(problem and fit_name(problem))
        self.count += len(benchmark.values) or 1
        refuse_over(self.name, self.count, MAX_ROWS, "measurements")

    def add_mean(self, subject: BenchmarkId, quantity: Quantity, value: float | None) -> None:
        if (value := self._checked(value)) is not None:
            self.benchmarks[subject].means[quantity] = value
            self.count += 1

    def leave_out(self, name: str, reason: str) -> None:
        self.left_out.setdefault(reason, {})[fit_name(name)] = None

    def _begin(self, subject: BenchmarkId) -> None:
        self.benchmarks[subject] = Benchmark()
        self._workloads.add(subject._replace(arm=None))
        refuse_over(self.name, len(self._workloads), MAX_POINTS, "points")
        arms = math.ceil(len(self.benchmarks) / len(self._workloads))  # at least
        refuse_over(self.name, arms, MAX_ARMS, "arms")

    def _checked(self, value: float | None) -> float | None:
        if value is None or not math.isfinite(value):
            return None
        if abs(value) > MAX_VALUE:
            hint = "Look whether the file was damaged, and export it again."
            raise InputError(f"{self.name}: the value {value:g} is too large.", hint)
        return value


def named_for_unit(unit: str, better: Better | None) -> Quantity:
    """Where a tool gives a metric no other name."""
    name = fit_name(unit)
    return Quantity(name, name if len(name) <= MAX_UNIT else None, better)
