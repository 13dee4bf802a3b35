"""What Google Benchmark writes with `--benchmark_out` or `--benchmark_format=json`."""

import re
from typing import Literal

from pydantic import BaseModel, ConfigDict

from twinbench.errors import InputError
from twinbench.importing.benchmarks import BenchmarkId, Results
from twinbench.importing.measurements import Quantity, fit_name
from twinbench.importing.tools.json_document import Many, validate
from twinbench.plan.units import quoted

TOOL = "Google Benchmark"

_NANOSECONDS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
_TIME = Quantity("time", "ns", "lower", primary=True)
_CPU_TIME = Quantity("cpu_time", "ns", "lower")
_COUNTERS = {
    each.name: each
    for each in (
        Quantity("bytes_per_second", "B/s", "higher"),
        Quantity("items_per_second", "/s", "higher"),
        Quantity("allocs_per_iter", None, "lower"),
        Quantity("max_bytes_used", "B", "lower"),
    )
}
_BOOKKEEPING = {"iterations", "repetitions", "repetition_index", "threads"}
_AGGREGATE = re.compile("_(mean|median|stddev|cv|BigO|RMS)$")  # all there is without run_type


class _Run(BaseModel):
    model_config = ConfigDict(extra="allow")  # counters

    name: str
    run_name: str | None = None
    run_type: Literal["iteration", "aggregate"] | None = None
    family_index: int | None = None
    per_family_instance_index: int | None = None
    error_occurred: bool = False
    error_message: str = ""
    skipped: bool = False
    real_time: float | None = None
    cpu_time: float | None = None
    time_unit: Literal["ns", "us", "ms", "s"] = "ns"


class _Report(BaseModel):
    benchmarks: Many[_Run]


def read(document: object, results: Results) -> None:
    results.tool = TOOL
    report = validate(_Report, document, results.name, TOOL, "--benchmark_out=FILE")
    families: dict[str, int | None] = {}
    summarised: dict[str, None] = {}
    for run in report.benchmarks:
        if run.run_type == "aggregate" or (run.run_type is None and _AGGREGATE.search(run.name)):
            if run.name.endswith("_mean"):
                summarised[run.run_name or run.name.removesuffix("_mean")] = None
        elif families.setdefault(run.name, run.family_index) != run.family_index:
            hint = "Give each a name of its own, with Name()."
            raise InputError(f"{results.name} has two benchmarks {quoted(run.name)}.", hint)
        elif run.error_occurred:
            results.add_trial(
                BenchmarkId(run.name), {_TIME: None}, run.error_message or "it failed"
            )
        elif run.skipped:
            results.leave_out(run.name, "where the benchmark skipped itself")
        else:
            results.add_trial(BenchmarkId(run.name), _values(run))
    # Leaving these out could hide the one that got worse.
    if lacking := [name for name in summarised if name not in families]:
        raise InputError(
            f"{results.name} has only aggregates for {quoted(lacking[0])}, which are no trials.",
            "Run it without --benchmark_report_aggregates_only or ReportAggregatesOnly(). "
            "--benchmark_display_aggregates_only keeps the screen as short.",
        )


def _values(run: _Run) -> dict[Quantity, float | None]:
    scale = _NANOSECONDS[run.time_unit]
    times = {_TIME: run.real_time, _CPU_TIME: run.cpu_time}
    values = {quantity: time and time * scale for quantity, time in times.items()}
    for name, value in (run.model_extra or {}).items():
        if name not in _BOOKKEEPING and type(value) in (int, float):
            name = "time_counter" if name == _TIME.name else name
            values[_COUNTERS.get(name) or Quantity(fit_name(name))] = float(str(value))
    return values
