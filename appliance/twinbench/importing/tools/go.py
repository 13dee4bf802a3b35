"""What `go test -bench` prints."""

import re

from twinbench.errors import InputError
from twinbench.importing.benchmarks import BenchmarkId, Results, named_for_unit
from twinbench.importing.inputs import Input
from twinbench.importing.measurements import MAX_ROWS, Quantity, refuse_over
from twinbench.importing.tools.go_names import FAILED, PROCESSORS
from twinbench.plan.schema import Mistake
from twinbench.plan.units import quoted
from twinbench.workloads.directions import Better

TOOL = "go test"
SIGN = re.compile(
    r"(?:^|(?<=\r))[ \t]*(goos: |pkg: |--- FAIL: Benchmark|Benchmark\S*[^\S\r\n]+[0-9]+\s+[0-9])",
    re.MULTILINE,
)

_NAME = re.compile(r"(Benchmark(?![a-z])\S*)(\s*)")
_LATE_NAME = re.compile(r"(Benchmark(?![a-z])\S{0,300}+)( *+\t)")  # after unended output of its own
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|NaN|Inf)"
_FIGURES = re.compile(rf"[0-9]++((?:\s++{_NUMBER}\s++\S++)++)")
# Where they begin, after whatever the benchmark itself printed.
_LATE_FIGURES = re.compile(rf"(?<![0-9])[0-9]++(?=\t\s*+{_NUMBER} |\s++{_NUMBER} ns/op)")
_OUTCOME = re.compile(r"--- (FAIL|SKIP): (Benchmark\S*)")
_SETTING = re.compile(r"(goos|goarch|cpu|pkg):\s+(.*)")
_DIRECTION = re.compile(r"Unit\s+(\S+)\s.*\bbetter=(higher|lower)\b")
_BUILT_IN = {
    "ns/op": Quantity("time", "ns/op", "lower"),
    "MB/s": Quantity("throughput", "MB/s", "higher"),
    "B/op": Quantity("allocated", "B/op", "lower"),
    "allocs/op": Quantity("allocations", "allocs/op", "lower"),
}


class _Reader:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.settings: dict[str, str] = {}
        self.directions: dict[str, Better] = {}
        self.started: str | None = None  # its name is printed before it runs, its figures after
        self.has_crashed = False

    def read(self, line: str) -> None:
        if (named := _NAME.match(line) or _LATE_NAME.search(line)) and self._read_named(
            named[1], named[2], line[named.end() :]
        ):
            return
        line = line.strip()
        if outcome := _OUTCOME.search(line):
            self._read_outcome(outcome[1], outcome[2])
        elif self.started and (late := _LATE_FIGURES.search(line)):
            self._add(self.started, line[late.start() :])
        elif setting := _SETTING.match(line):
            self._read_setting(setting[1], setting[2])
        elif direction := _DIRECTION.match(line):
            self.directions[direction[1]] = "higher" if direction[2] == "higher" else "lower"
        self.has_crashed |= line.startswith(
            ("panic: ", "fatal error: ", "signal: ")
        ) or line.endswith("[build failed]")

    def end_benchmark(self) -> None:
        if self.started:
            self.results.add_trial(self._subject(self.started), {}, "the benchmark did not finish")
        self.started = None

    def _read_named(self, name: str, gap: str, rest: str) -> bool:
        """Whether the line is done with. With -v, a name alone is only a heading."""
        is_result = bool(_FIGURES.fullmatch(rest.strip()) or re.match(r"[0-9]+\s.* ns/op", rest))
        if is_result or "\t" in gap or (rest and PROCESSORS.search(name)):
            self.end_benchmark()
            self.started = name
        if is_result:
            self._add(name, rest.strip())
        return is_result

    def _read_outcome(self, outcome: str, name: str) -> None:
        started = self.started or ""
        if outcome == "SKIP":
            self.results.leave_out(name, "where the benchmark skipped itself")
        elif name in (started, PROCESSORS.sub("", started)):
            self.results.add_trial(self._subject(started), {}, "the benchmark failed while timed")
            self.started = None
        else:
            self.results.add_trial(self._subject(name), {}, FAILED)

    def _read_setting(self, key: str, value: str) -> None:
        if key == "pkg":
            self.end_benchmark()
        elif self.started:  # the benchmark's own output
            return
        elif self.settings.get(key, value) != value:
            raise Mistake(
                f"{key} is {quoted(value)}, after {quoted(self.settings[key])}",
                "Give each machine and each boot a file of its own.",
            )
        self.settings[key] = value

    def _add(self, name: str, figures: str) -> None:
        if not (found := _FIGURES.fullmatch(figures)):
            hint = "Give the output as `go test -bench` printed it."
            raise Mistake(f"the figures {quoted(figures)} cannot be read", hint)
        words = found[1].split()
        values = {
            _BUILT_IN.get(unit) or named_for_unit(unit, None): float(number)
            for number, unit in zip(words[::2], words[1::2], strict=True)
        }
        self.results.add_trial(self._subject(name), values)
        self.started = None

    def _subject(self, name: str) -> BenchmarkId:
        return BenchmarkId(name, traits=(("pkg", self.settings.get("pkg", "")),))


def read(file: Input, results: Results) -> None:
    results.tool = TOOL
    refuse_over(file.name, file.line_count, MAX_ROWS, "lines in one file")
    reader = _Reader(results)
    for number, line in enumerate(file.lines(), 1):
        try:
            reader.read(line.lstrip())
        except Mistake as mistake:
            raise InputError(f"{file.name}: line {number}: {mistake}.", mistake.hint) from None
    reader.end_benchmark()
    if reader.has_crashed:
        results.warnings.append(
            f"{file.name} shows a crash or a failed build, so it may lack benchmarks."
        )
    for benchmark in results.benchmarks.values():  # a `Unit` line holds for the whole file
        benchmark.values = {
            each._replace(better=each.better or reader.directions.get(each.name)): column
            for each, column in benchmark.values.items()
        }
