"""What `hyperfine --export-json` writes, in version 1 and in version 2."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from twinbench.errors import InputError
from twinbench.importing.benchmarks import BenchmarkId, Pairs, Results
from twinbench.importing.measurements import Quantity, fit_name, refuse_over
from twinbench.importing.tools.json_document import Many, Some, validate
from twinbench.plan.units import quoted
from twinbench.stats.delta import MAX_VALUE

TOOL = "hyperfine"

_MAX_PARAMETERS = 64
_COUNTERS = ("cpu_cycles", "instructions", "cache_references", "cache_misses", "branch_misses")
_QUANTITIES = {  # by their names in version 2
    "time_wall_clock": Quantity("time", "s"),
    "time_user": Quantity("user_cpu", "s"),
    "time_system": Quantity("system_cpu", "s"),
    "time_cpu": Quantity("cpu_time", "s"),
    "memory_peak_resident": Quantity("peak_memory", "B", "lower"),
    **{name: Quantity(name, better="lower") for name in _COUNTERS},
}

_Number = Annotated[float, Field(ge=-MAX_VALUE, le=MAX_VALUE)]


class _Result(BaseModel):
    command: str
    name: str | None = None  # version 1 puts it in place of the command
    parameters: dict[str, Any] = {}

    @property
    def title(self) -> str:
        return self.command if self.name is None else self.name

    @property
    def params(self) -> Pairs:
        """Version 2 wraps each value in an object."""
        return tuple(
            (name, str(value.get("value") if isinstance(value, dict) else value))
            for name, value in self.parameters.items()
        )


class _Result1(_Result):
    times: Some[_Number]
    exit_codes: Many[int | None] = []  # None: killed by a signal
    user: _Number | None = None  # means over all its trials
    system: _Number | None = None

    @model_validator(mode="after")
    def _match_times(self) -> Self:
        if len(self.exit_codes) not in (0, len(self.times)):
            raise ValueError("its times and exit_codes differ in number")
        return self


class _Export1(BaseModel):
    results: Some[_Result1]


class _Reading(BaseModel):
    value: _Number
    unit: Literal["second", "byte"] | None = None


class _Execution(BaseModel):
    exit_code: int | None
    readings: dict[str, _Reading]

    @model_validator(mode="before")
    @classmethod
    def _gather(cls, found: object) -> object:
        if not isinstance(found, dict):
            return found
        return found | {"readings": {key: found[key] for key in _QUANTITIES if key in found}}


class _Result2(_Result):
    measurements: Some[_Execution]


class _Export2(BaseModel):
    schema_version: Literal[2]
    primary_metric: str = "time_wall_clock"
    results: Some[_Result2]


def read(document: object, results: Results, by_file: bool) -> None:
    results.tool = TOOL
    if not (isinstance(document, dict) and "schema_version" in document):
        old = validate(_Export1, document, results.name, TOOL, "--export-json FILE")
        for result, subject in zip(
            old.results, _subjects(old.results, results.name, by_file), strict=True
        ):
            _add_version_1(result, subject, results)
        return
    new = validate(_Export2, document, results.name, TOOL, "--export-json FILE")
    if new.primary_metric not in _QUANTITIES:
        raise InputError(
            f"{results.name}: the primary metric {quoted(new.primary_metric)} is not known.",
            f"Begin hyperfine's --metrics with one of: {', '.join(_QUANTITIES)}.",
        )
    for each, subject in zip(
        new.results, _subjects(new.results, results.name, by_file), strict=True
    ):
        _add_version_2(each.measurements, new.primary_metric, subject, results)


def _add_version_1(result: _Result1, subject: BenchmarkId, results: Results) -> None:
    time = _QUANTITIES["time_wall_clock"]._replace(primary=True)
    codes = result.exit_codes or [0] * len(result.times)
    for seconds, code in zip(result.times, codes, strict=True):
        results.add_trial(subject, {time: seconds}, _problem(code))
    results.add_mean(subject, _QUANTITIES["time_user"], result.user)
    results.add_mean(subject, _QUANTITIES["time_system"], result.system)


def _add_version_2(
    executions: Sequence[_Execution], primary: str, subject: BenchmarkId, results: Results
) -> None:
    """Secondary metrics become means, as in version 1, so that files of both compare."""
    quantity = _QUANTITIES[primary]._replace(primary=True)
    for each in executions:
        value = each.readings[primary].value if primary in each.readings else None
        results.add_trial(subject, {quantity: value}, _problem(each.exit_code))
    for name, quantity in _QUANTITIES.items():
        if name != primary and all(name in each.readings for each in executions):
            mean = statistics.fmean(each.readings[name].value for each in executions)
            results.add_mean(subject, quantity, mean)


def _problem(code: int | None) -> str | None:
    return "killed by a signal" if code is None else f"exit status {code}" if code else None


def _subjects(found: Sequence[_Result], file: str, by_file: bool) -> list[BenchmarkId]:
    refuse_over(file, max(len(each.parameters) for each in found), _MAX_PARAMETERS, "parameters")
    subjects = list(map(BenchmarkId, _names(found))) if by_file else _by_command(found)
    for subject, count in Counter(subjects).items():
        if count > 1:
            command = quoted(subject.arm or subject.workload)
            hint = "Give each its own name, with hyperfine's --command-name."
            raise InputError(f"{file} has {count} results for {command}.", hint)
    return subjects


def _by_command(results: Sequence[_Result]) -> list[BenchmarkId]:
    """Commands are arms. Where several were run at each value of a parameter, that is a sweep."""
    places = [each.params for each in results]
    sweep: dict[Pairs, list[_Result]] = defaultdict(list)
    positions = []
    for place, result in zip(places, results, strict=True):
        positions.append(len(sweep[place]))
        sweep[place].append(result)
    sizes = set(map(len, sweep.values()))
    if len(sizes) > 1 or sizes == {1}:
        return [BenchmarkId(TOOL, name) for name in _names(results)]
    arms = [fit_name(_template(same)) for same in zip(*sweep.values(), strict=True)]
    return [BenchmarkId(TOOL, arms[at], place) for at, place in zip(positions, places, strict=True)]


def _names(results: Sequence[_Result]) -> Iterator[str]:
    """A parameter need not show in the command: --prepare may be what uses it."""
    titles = Counter(each.title for each in results)
    for each in results:
        words = (f"{name}={value}" for name, value in each.params if titles[each.title] > 1)
        yield fit_name(" ".join((each.title, *words)))


def _template(results: Sequence[_Result]) -> str:
    """hyperfine stores commands with their parameters filled in. Words that vary get them back."""
    first = results[0]
    words, *others = (each.title.split() for each in results)
    for at, word in enumerate(words):
        # A value with a space in it shifts the words after it.
        if not all(word == x[at] if len(x) == len(words) else word in x for x in others):
            for name, value in first.params:
                before, found, after = word.rpartition(value) if value else ("", "", "")
                word = f"{before}{{{name}}}{after}" if found else word
            words[at] = word
    return " ".join(words)
