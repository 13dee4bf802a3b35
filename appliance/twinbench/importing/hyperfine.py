"""What `hyperfine --export-json` writes. It reboots nothing, so one file is one boot."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from twinbench.errors import InputError
from twinbench.importing.measurements import (
    MAX_NAME,
    MAX_ROWS,
    Measurement,
    Place,
    Source,
    list_some,
    refuse_over,
    tidy,
)
from twinbench.plan.schema import join_key
from twinbench.plan.units import quoted
from twinbench.stats.delta import MAX_VALUE

_WORKLOAD = "hyperfine"

Seconds = Annotated[float, Field(ge=-MAX_VALUE, le=MAX_VALUE)]


class _Result(BaseModel):
    command: str
    times: Annotated[list[Seconds], Field(min_length=1, fail_fast=True)]
    exit_codes: Annotated[list[int | None], Field(fail_fast=True)] = []  # None: killed by a signal
    user: Seconds | None = None  # means over all its trials
    system: Seconds | None = None
    parameters: dict[str, str] = {}


class _Export(BaseModel):
    results: Annotated[list[_Result], Field(min_length=1, fail_fast=True)]


def read_hyperfine(texts: Mapping[str, str], by_file: bool) -> Source:
    """The n-th file that holds an arm is that arm's round n."""
    source = list_some(texts)
    refuse_over(source, sum(text.count(",") for text in texts.values()), 3 * MAX_ROWS, "values")
    measurements: list[Measurement] = []
    boots: Counter[str] = Counter()
    for file, text in texts.items():
        results = _validate(text, file).results
        names = _by_file(file, results) if by_file else _by_command(results)
        for (arm, place), count in Counter(names).items():
            if count > 1:
                command = place.workload if by_file else arm
                hint = "Give each its own name, with hyperfine's --command-name."
                raise InputError(f"{file} has {count} results for {quoted(command)}.", hint)
        boots.update({arm for arm, _ in names})
        for (arm, place), result in zip(names, results, strict=True):
            measurements += _measure(result, boots[arm], arm, place)
    refuse_over(source, len(measurements), MAX_ROWS, "measurements")
    if len(boots) < 2:
        raise InputError(
            f"{source}: there is only one arm, {quoted(next(iter(boots)))}.",
            "Give hyperfine two commands. For one command under two settings, name the files "
            "like off-1.json and on-1.json, and import them together with --by-file.",
        )
    warnings = ["hyperfine does not interleave the arms, so drift on the host falls on one."]
    if max(boots.values()) > 1:
        warnings.append("Each file was taken for a fresh boot. If not, intervals are too narrow.")
    return Source(source, measurements, warnings)


def _validate(text: str, file: str) -> _Export:
    try:
        return _Export.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        problem = ": ".join(filter(None, (join_key(*first["loc"]), first["msg"])))
        raise InputError(
            f"{file} is not hyperfine's JSON: {problem}.",
            "Save it with `hyperfine --export-json FILE`. For a run of twinbench, import what "
            "`twinbench report --format csv` writes.",
        ) from None


def _by_file(file: str, results: Sequence[_Result]) -> list[tuple[str, Place]]:
    """off-2.json is a boot of the arm off, and its commands are workloads."""
    arm = _name(re.sub(r"(?<=.)[-_ ][0-9]+$", "", PurePath(file).stem))
    return [(arm, Place.of(_name(each.command), {})) for each in results]


def _by_command(results: Sequence[_Result]) -> list[tuple[str, Place]]:
    """Commands are arms. Where several were run at each value of a parameter, that is a sweep."""
    places = [Place.of(_WORKLOAD, dict(each.parameters)) for each in results]
    sweep: dict[Place, list[_Result]] = defaultdict(list)
    positions = []
    for place, result in zip(places, results, strict=True):
        positions.append(len(sweep[place]))
        sweep[place].append(result)
    sizes = set(map(len, sweep.values()))
    if len(sizes) > 1 or sizes == {1}:
        return [(_name(each.command), Place.of(_WORKLOAD, {})) for each in results]
    arms = [_template(same) for same in zip(*sweep.values(), strict=True)]
    return [(arms[position], place) for position, place in zip(positions, places, strict=True)]


def _template(results: Sequence[_Result]) -> str:
    """hyperfine stores commands with their parameters filled in. Words that vary get them back."""
    first = results[0]
    others = [set(each.command.split()) for each in results[1:]]
    words = first.command.split()
    for at, word in enumerate(words):
        if not all(word in other for other in others):
            for name, value in first.parameters.items():
                before, found, after = word.rpartition(value) if value else ("", "", "")
                word = f"{before}{{{name}}}{after}" if found else word
            words[at] = word
    return _name(" ".join(words))


def _name(command: str) -> str:
    name, half = tidy(command) or "(empty)", MAX_NAME // 2 - 2
    return name if len(name) <= MAX_NAME else f"{name[:half]}...{name[-half:]}"


def _measure(result: _Result, number: int, arm: str, place: Place) -> Iterator[Measurement]:
    codes = dict(enumerate(result.exit_codes))
    for at, seconds in enumerate(result.times):
        code = codes.get(at, 0)
        problem = "killed by a signal" if code is None else f"exit status {code}" if code else None
        yield Measurement(0, number, arm, place, "time", seconds, "s", problem=problem)
    if not any(code != 0 for code in codes.values()):  # or failed trials would be in the means
        for name, mean in (("user_cpu", result.user), ("system_cpu", result.system)):
            if mean is not None:
                yield Measurement(0, number, arm, place, name, mean, "s")
