"""What pyperf and pyperformance write with `-o`."""

from typing import Literal

from pydantic import AliasChoices, BaseModel, Field

from twinbench.errors import InputError
from twinbench.importing.benchmarks import BenchmarkId, Results
from twinbench.importing.measurements import Quantity
from twinbench.importing.tools.json_document import Many, Some, validate

TOOL = "pyperf"

_QUANTITIES = {
    "second": Quantity("time", "s", "lower", primary=True),
    "byte": Quantity("memory", "B", "lower", primary=True),  # --track-memory, --tracemalloc
    "integer": Quantity("count", primary=True),
}


class _Metadata(BaseModel):
    name: str | None = None
    unit: Literal["second", "byte", "integer"] | None = None


class _Level(BaseModel):
    metadata: _Metadata | None = Field(
        None, validation_alias=AliasChoices("metadata", "common_metadata")
    )


class _Run(_Level):
    """One worker process. Its warm-ups are listed apart, and a calibration run has nothing else."""

    values: Many[float] = Field([], validation_alias=AliasChoices("values", "samples"))


class _Benchmark(_Level):
    runs: Many[_Run]


class _Suite(_Level):
    version: Literal["1.0", 5, 6]
    benchmarks: Some[_Benchmark]


def read(document: object, results: Results) -> None:
    results.tool = TOOL
    suite = validate(_Suite, document, results.name, TOOL, "-o FILE")
    for number, benchmark in enumerate(suite.benchmarks, 1):
        for run in benchmark.runs:
            levels = [each.metadata for each in (run, benchmark, suite) if each.metadata]
            name = next((each.name for each in levels if each.name), None)
            unit = next((each.unit for each in levels if each.unit), "second")
            if name is None:
                hint = "Give it one in its metadata, as pyperf does."
                raise InputError(f"{results.name}: benchmark {number} has no name.", hint)
            subject = BenchmarkId(name, traits=(("unit", unit),))
            for value in run.values:  # already divided by the loops
                results.add_trial(subject, {_QUANTITIES[unit]: value})
        if benchmark.runs and not any(run.values for run in benchmark.runs):
            results.leave_out(subject.workload, "for having only calibration runs")
