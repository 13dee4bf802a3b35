"""The summary of wrk, or of wrk2. Its MB is 2**20 bytes, and stays so here."""

import re
from decimal import Decimal

from twinbench.workloads.parsers.parsed import Metrics, Parsed, excerpt, output_lines, parsed_from

_COUNT = r"([0-9]{1,20})"
_DECIMAL = r"([0-9]{1,20}\.[0-9]{1,20})"
_TIME = rf"{_DECIMAL}(us|ms|s|m|h)"
_MILLISECONDS = {"us": "0.001", "ms": "1", "s": "1000", "m": "60000", "h": "3600000"}
_PREFIXES = ("", "K", "M", "G", "T", "P")
_SOCKET_ERRORS = ("connect", "read", "write", "timeout")


def parse(text: str) -> Parsed:
    lines = output_lines(text)
    totals = _matches(lines, rf"{_COUNT} requests in .*")
    if not totals:
        last = next((f" (it ends with '{excerpt(line)}')" for line in reversed(lines) if line), "")
        return Parsed(problem=f"wrk printed no summary{last}")
    if len(totals) > 1:
        return Parsed(problem=f"the output holds {len(totals)} runs of wrk, not one")

    requests = int(totals[0][1])
    metrics: Metrics = {}
    for rate in _matches(lines, rf"Requests/sec: ?{_DECIMAL}")[:1]:
        metrics["throughput"] = (float(rate[1]), "req/s")
    metrics["requests"] = (requests, "requests")
    if requests:  # without any, wrk prints latencies of zero
        metrics |= _latencies(lines)
    for size in _matches(lines, rf"Transfer/sec: ?{_DECIMAL}([KMGTP]?)B")[:1]:
        metrics["transfer"] = (float(size[1]) * 1024.0 ** (_PREFIXES.index(size[2]) - 2), "MB/s")

    problem = _failures(lines, requests)
    for name, label in (("throughput", "Requests/sec"), ("transfer", "Transfer/sec")):
        if name not in metrics:
            problem = problem or f"wrk's summary has no readable '{label}' line"
    return parsed_from(metrics, problem)


def _latencies(lines: list[str]) -> Metrics:
    """The first of each counts: wrk2 may repeat them, uncorrected for coordinated omission."""
    metrics: Metrics = {}
    for row in _matches(lines, rf"Latency {_TIME} \S+ {_TIME} ?\S+")[:1]:
        if float(row[3]):  # zero if every request timed out
            metrics["latency"] = (_milliseconds(row[1], row[2]), "ms")
            metrics["latency_max"] = (_milliseconds(row[3], row[4]), "ms")
    if metrics:
        for row in _matches(lines, rf"(50|75|90|99)(?:\.000)?% ?{_TIME}"):
            metrics.setdefault(f"p{row[1]}", (_milliseconds(row[2], row[3]), "ms"))
    return metrics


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


def _matches(lines: list[str], pattern: str) -> list[re.Match[str]]:
    return list(filter(None, map(re.compile(pattern).fullmatch, lines)))


def _milliseconds(number: str, unit: str) -> float:
    return float(Decimal(number) * Decimal(_MILLISECONDS[unit]))
