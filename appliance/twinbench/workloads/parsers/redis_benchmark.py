"""The output of redis-benchmark or valkey-benchmark: in full, with -q or with --csv."""

import math
import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from twinbench.workloads.parsers.parsed import (
    COUNT,
    NUMBER,
    Metrics,
    Parsed,
    Unreadable,
    contradiction,
    excerpt,
    find_lines,
    last_words,
    output_lines,
    shown_lines,
)

MAX_TESTS = 100

# Its names for the figures, in the full form and in --csv, and ours.
_NAMES = {"rps": "throughput", "avg": "latency", "max": "latency_max"} | {
    name: name for name in ("p50", "p95", "p99", "requests")
}
_UNITS = {"throughput": "req/s", "requests": "requests"}
_PREPARATION = "LPUSH (needed to benchmark LRANGE)"
_NO_COMMANDS = ("", "total", "sum", "average", "mean")  # rows that a spreadsheet's user adds
# "ERROR" in capitals only says that the server keeps its CONFIG to itself.
_ERROR = r"(?:Error(?: from server.*?)?:|Could not connect to|All clients disconnected).*"


@dataclass
class _Test:
    title: str
    cells: dict[str, str]  # as printed, under its own names

    @property
    def name(self) -> str:
        """`lrange_100` for "LRANGE_100 (first 100 elements)", `eval` for a command of one's own."""
        return re.sub(r"\W", "_", self.title.partition(" ")[0].lower(), flags=re.ASCII)[:40]


def parse(text: str) -> Parsed:
    lines = output_lines(text)
    errors = find_lines(lines, _ERROR)
    failure = f"redis-benchmark failed: {excerpt(errors[0][0])}" if errors else None
    try:
        tests = [*_from_csv(text), *_from_text(lines)]
        tests = [test for test in tests if test.title != _PREPARATION]
        if not tests:
            raise Unreadable(f"redis-benchmark printed no result{last_words(lines)}")
        return Parsed(_measure(tests), failure)
    except Unreadable as unreadable:
        return Parsed(problem=failure or str(unreadable))


def _from_csv(text: str) -> Iterator[_Test]:
    separator, columns = ",", ["rps"]  # older versions print no heading
    headed = False
    for line in filter(None, map(str.strip, shown_lines(text))):
        if heading := re.match(r'[" ]*test[" ]*([,;\t])[" ]*rps\b', line, re.IGNORECASE):
            separator, headed = heading[1], True
            cells = line.lower().replace("_", " ").split(separator)[1:]
            columns = [cell.strip('" ').partition(" ")[0] for cell in cells]
            continue
        if headed:
            is_row = line.startswith('"') or line.count(separator) >= len(columns)
        else:
            is_row = line.startswith('"') and bool(re.search('","[0-9]', line))
        if not is_row:
            continue
        # From the right, since it does not escape a command's own quotes and commas.
        title, *cells = (cell.strip('" ') for cell in line.rsplit(separator, len(columns)))
        row = f"redis-benchmark's row '{excerpt(line)}'"
        if len(cells) < len(columns) or line.rpartition(separator)[2].count('"') == 1:
            raise Unreadable(f"{row} is cut short")
        if re.search(rf'{separator}"?[0-9.]+"?$', title):
            raise Unreadable(f"{row} has more cells than a heading names")
        if title.lower().rstrip(":") not in _NO_COMMANDS:
            yield _Test(title, dict(zip(columns, cells, strict=True)))


def _from_text(lines: list[str]) -> Iterator[_Test]:
    begun: _Test | None = None  # one that has shown its heading or its progress, and no rate yet
    for index, line in enumerate(lines):
        if heading := re.fullmatch("====== (.+) ======", line):
            _refuse_unfinished(begun, heading[1])
            begun = _Test(heading[1], {})
        elif progress := re.match(r"(.+?): rps=", line):
            _refuse_unfinished(begun, progress[1])
            begun = _Test(progress[1], {})
        elif begun and (work := re.fullmatch(r"(\S+) requests completed in (\S+) seconds", line)):
            begun.cells |= {"requests": work[1], "seconds": work[2]}
        elif rate := re.fullmatch(
            r"(?:(.+): )?(\S+) requests per second(?:, p50=(\S+) msec)?", line
        ):
            if rate[1] not in (None, "throughput summary"):
                _refuse_unfinished(begun, rate[1])
                begun = _Test(rate[1], {"p50": rate[3]} if rate[3] else {})
            test, begun = begun or _Test("", {}), None
            test.cells["rps"] = rate[2]
            if rate[1] == "throughput summary":
                test.cells |= _latency_table(lines[index + 1 : index + 4])
            yield test
    _refuse_unfinished(begun, None)


def _refuse_unfinished(begun: _Test | None, following: str | None) -> None:
    if begun and begun.title != following:
        raise Unreadable(f"redis-benchmark's test '{excerpt(begun.title)}' has no readable result")


def _latency_table(lines: list[str]) -> dict[str, str]:
    rows = [line.split() for line in lines]
    if len(rows) < 3 or rows[1][0] != "avg" or len(rows[1]) != len(rows[2]):
        raise Unreadable("redis-benchmark's latency summary is cut short")
    return dict(zip(rows[1], rows[2], strict=True))


def _measure(tests: list[_Test]) -> Metrics:
    names = [test.name for test in tests]
    if len(names) > MAX_TESTS:
        raise Unreadable(f"the output holds more than {MAX_TESTS} tests of redis-benchmark")
    for name in names:
        if (runs := names.count(name)) > 1:
            raise Unreadable(f"the output holds {runs} runs of the test '{name}', not one")
    each = [_figures(test) for test in tests]
    metrics = dict(each[0])
    if len(each) > 1:
        # They run in turn, so this is the rate of an equal number of each request.
        rate = statistics.harmonic_mean([figures["throughput"][0] for figures in each])
        metrics = {"throughput": (rate, "req/s")}
        if all("requests" in figures for figures in each):
            metrics["requests"] = (sum(figures["requests"][0] for figures in each), "requests")
    for name, figures in zip(names, each, strict=True):
        metrics |= {f"{name}_{figure}": value for figure, value in figures.items() if name}
    return metrics


def _figures(test: _Test) -> Metrics:
    numbers = {}
    for column, cell in test.cells.items():
        if column in (*_NAMES, "seconds"):
            if not re.fullmatch(COUNT if column == "requests" else NUMBER, cell):
                raise Unreadable(
                    f"{column} of the test '{test.name}' is '{excerpt(cell)}', not a plain number"
                )
            numbers[column] = float(cell)
    if not (rate := numbers["rps"]):
        raise Unreadable(f"no request of the test '{test.name}' was answered")
    if "seconds" in numbers:
        requests, seconds = numbers["requests"], numbers["seconds"]
        if not math.isclose(requests / rate, seconds, rel_tol=0.02, abs_tol=0.01):
            what = f"{requests:.0f} requests in {seconds:g} s are not {rate:g} a second"
            raise Unreadable(contradiction("redis-benchmark", what))
    if any(
        numbers.get(name, 0) > numbers.get("max", math.inf) for name in ("avg", "p50", "p95", "p99")
    ):
        raise Unreadable(contradiction("redis-benchmark", "a latency is above the highest"))
    return {
        name: (numbers[column], _UNITS.get(name, "ms"))
        for column, name in _NAMES.items()
        if column in numbers
    }
