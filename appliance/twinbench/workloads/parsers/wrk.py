"""The summary of wrk, or of wrk2. Its MB is 2**20 bytes, and stays so here."""

import math
from decimal import Decimal

from twinbench.workloads.parsers.parsed import (
    COUNT,
    DECIMAL,
    Metrics,
    Parsed,
    contradiction,
    excerpt,
    find_lines,
    last_words,
    output_lines,
)

_TIME = rf"{DECIMAL}(us|ms|s|m|h)"
_MILLISECONDS = {"us": "0.001", "ms": "1", "s": "1000", "m": "60000", "h": "3600000"}
_PREFIXES = ("", "K", "M", "G", "T", "P")
_SOCKET_ERRORS = ("connect", "read", "write", "timeout")


def parse(text: str) -> Parsed:
    lines = output_lines(
        text.replace("\N{MICRO SIGN}s", "us").replace("\N{GREEK SMALL LETTER MU}s", "us")
    )
    totals = find_lines(lines, rf"{COUNT} requests in .*")
    if not totals:
        return Parsed(problem=f"wrk printed no summary{last_words(lines)}")
    if len(totals) > 1:
        return Parsed(problem=f"the output holds {len(totals)} runs of wrk, not one")

    requests = int(totals[0][1])
    metrics: Metrics = {}
    for rate in find_lines(lines, rf"Requests/sec: ?{DECIMAL}")[:1]:
        metrics["throughput"] = (float(rate[1]), "req/s")
    metrics["requests"] = (requests, "requests")
    if requests:  # without any, wrk prints latencies of zero
        metrics |= _latencies(lines)
    for size in find_lines(lines, rf"Transfer/sec: ?{DECIMAL}([KMGTP]?)B")[:1]:
        metrics["transfer"] = (float(size[1]) * 1024.0 ** (_PREFIXES.index(size[2]) - 2), "MB/s")

    problem = _failures(lines, requests)
    for name, label in (("throughput", "Requests/sec"), ("transfer", "Transfer/sec")):
        if name not in metrics:
            problem = problem or f"wrk's summary has no readable '{label}' line"
    return Parsed(metrics, problem or _impossibility(lines, metrics))


def _latencies(lines: list[str]) -> Metrics:
    """The first of each counts: wrk2 may repeat them, uncorrected for coordinated omission."""
    metrics: Metrics = {}
    for row in find_lines(lines, rf"Latency {_TIME} \S+ {_TIME} ?\S+")[:1]:
        if float(row[3]):  # zero if every request timed out
            metrics["latency"] = (_milliseconds(row[1], row[2]), "ms")
            metrics["latency_max"] = (_milliseconds(row[3], row[4]), "ms")
    if metrics:
        for row in find_lines(lines, rf"(50|75|90|99)(?:\.000)?% ?{_TIME}"):
            metrics.setdefault(f"p{row[1]}", (_milliseconds(row[2], row[3]), "ms"))
    # wrk prints 0 for a percentile whose rank its correction for stalls has put out of reach.
    return {name: each for name, each in metrics.items() if each[0]}


def _impossibility(lines: list[str], metrics: Metrics) -> str | None:
    totals = find_lines(lines, rf"{COUNT} requests in {_TIME}, .*")
    if not totals:
        return "wrk's summary has no readable length of the test"
    for row in find_lines(lines, r"Latency -?[0-9].*")[:1]:
        if "latency_max" not in metrics:
            return f"wrk's line '{excerpt(row[0])}' gives no latency"
    requests, number, unit = totals[0].groups()
    seconds = _milliseconds(number, unit) / 1000
    for asked in find_lines(lines, rf"Running {COUNT}(s|m|h) test @.*")[:1]:
        length = _milliseconds(asked[1], asked[2]) / 1000
        # The heading is rounded to whole minutes, and a slow machine takes its time to stop.
        rounding = 0 if asked[2] == "s" else _milliseconds("0.5", asked[2]) / 1000
        if not 0.9 * (length - rounding) <= seconds <= 2 * length + 60:
            return (
                f"wrk's test of {asked[1]}{asked[2]} lasted {number}{unit}: "
                "it was interrupted, or the clock jumped"
            )
    rate = metrics["throughput"][0]
    if not math.isclose(rate * seconds, int(requests), rel_tol=0.02, abs_tol=0.01 * seconds):
        return contradiction(
            "wrk", f"{requests} requests in {number}{unit} are not {rate:.2f} a second"
        )
    for name, (value, unit) in metrics.items():
        if unit == "ms" and value > 1.02 * metrics["latency_max"][0]:
            return contradiction("wrk", f"{name} is above the highest latency")
    return None


def _failures(lines: list[str], requests: int) -> str | None:
    """wrk counts error responses in its rate, and leaves time-outs out of its latency."""
    failures = []
    for line in lines:
        label, _, value = line.partition(": ")
        if label == "Non-2xx or 3xx responses" and value != "0":
            failures.append(f"{value} of {requests} responses were errors (not 2xx or 3xx)")
        elif label == "Socket errors":
            harmless = {f"{kind} 0" for kind in _SOCKET_ERRORS}
            if counts := [count for count in value.split(", ") if count not in harmless]:
                failures.append(f"socket errors: {', '.join(counts)}")
    if not requests:
        failures.append("no request was answered")
    return excerpt("; ".join(failures)) or None


def _milliseconds(number: str, unit: str) -> float:
    return float(Decimal(number) * Decimal(_MILLISECONDS[unit]))
