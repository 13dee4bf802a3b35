"""sysbench's report, for any of its tests. Its MiB stay so here."""

import math

from twinbench.workloads.parsers.parsed import (
    COUNT,
    DECIMAL,
    NUMBER,
    Metrics,
    Parsed,
    Unreadable,
    contradiction,
    excerpt,
    find_figures,
    find_lines,
    find_number,
    last_words,
    output_lines,
)

_EVENTS = "total number of events:"
_ITS_RATE = rf"[0-9]+ \( ?{DECIMAL} per sec(?:ond|\.)\)"
_ITS_COUNT = rf"{COUNT} \(.*\)"
_MILLISECONDS = rf"{DECIMAL}(?:ms)?"
# Where a test gives the rate of its events itself.
_RATES = (
    ("transactions:", _ITS_RATE, "tx/s"),
    ("Total operations:", _ITS_RATE, "operations/s"),
    (r"events per second:|events/s \(eps\):", DECIMAL, "events/s"),
)
_FIGURES = {
    "events": (_EVENTS, COUNT, "events"),
    "query_rate": ("queries:", _ITS_RATE, "q/s"),
    "errors": ("ignored errors:|deadlocks:", _ITS_COUNT, "errors"),
    "reconnects": ("reconnects:", _ITS_COUNT, "reconnects"),
    "bandwidth": ("[0-9.,]+ Mi?B transferred", rf"\({DECIMAL} Mi?B/sec\)", "MiB/s"),
    # fileio, as versions 1.0 and 1.1 word it.
    "read_rate": ("reads/s:|read: IOPS=", rf"{DECIMAL}(?: .*)?", "IOPS"),
    "write_rate": ("writes/s:|write: IOPS=", rf"{DECIMAL}(?: .*)?", "IOPS"),
    "fsync_rate": ("fsyncs/s:|fsync: IOPS=", DECIMAL, "fsyncs/s"),
    "read_bandwidth": (r"read, MiB/s:|read: IOPS=\S+ ", rf"{DECIMAL}(?: MiB/s.*)?", "MiB/s"),
    "write_bandwidth": (r"written, MiB/s:|write: IOPS=\S+ ", rf"{DECIMAL}(?: MiB/s.*)?", "MiB/s"),
}


def parse(text: str) -> Parsed:
    lines = output_lines(text)
    fatal = find_lines(lines, "FATAL: (.*)")
    failure = f"sysbench failed: {excerpt(fatal[0][1])}" if fatal else None
    reports = max(len(find_lines(lines, f"{start}.*")) for start in (_EVENTS, "sum:"))
    if reports > 1:
        problem = (
            f"the output holds {reports} reports of sysbench, not one: several runs, or checkpoints"
        )
        return Parsed(problem=failure or problem)
    try:
        metrics = _measure(lines)
        return Parsed(metrics, failure or _fault(lines, metrics))
    except Unreadable as unreadable:
        return Parsed(problem=failure or str(unreadable))


def _measure(lines: list[str]) -> Metrics:
    metrics = find_figures(lines, _FIGURES)
    events = metrics.get("events", (0, ""))[0]
    if {"read_rate", "write_rate", "read_bandwidth", "write_bandwidth"} <= metrics.keys():
        # Its events include the fsyncs, of which more files make more.
        throughput = (metrics["read_rate"][0] + metrics["write_rate"][0], "IOPS")
        metrics["bandwidth"] = (
            metrics["read_bandwidth"][0] + metrics["write_bandwidth"][0],
            "MiB/s",
        )
    elif "events" not in metrics or not (seconds := _seconds(lines)):
        raise Unreadable(f"sysbench printed no total of time and events{last_words(lines)}")
    else:
        stated = ((find_number(lines, start, rest), unit) for start, rest, unit in _RATES)
        throughput = next(
            ((rate, unit) for rate, unit in stated if rate is not None),
            (events / seconds, "events/s"),
        )
    return {"throughput": throughput} | metrics | _latencies(lines, events)


def _latencies(lines: list[str], events: float) -> Metrics:
    """Each is printed to 0.01 ms, so that a fast test shows zeros, and only the sum is exact."""
    total = find_number(lines, "sum:", DECIMAL)
    found = {
        "latency": total / events
        if total and events
        else find_number(lines, "avg:", _MILLISECONDS),
        "latency_max": find_number(lines, "max:", _MILLISECONDS),
    }
    for row in find_lines(lines, rf"(?:approx\. )?{COUNT}(?:th)? percentile: {_MILLISECONDS}")[:1]:
        found[f"p{row[1]}"] = float(row[2])
    return {name: (value, "ms") for name, value in found.items() if value}


def _seconds(lines: list[str]) -> float | None:
    return find_number(lines, "total time:|time elapsed:", rf"{NUMBER}s")


def _fault(lines: list[str], metrics: Metrics) -> str | None:
    figures = {name: value for name, (value, _) in metrics.items()}
    rate, events, seconds = figures["throughput"], figures.get("events"), _seconds(lines)
    if not rate or events == 0:
        return "sysbench completed no event"
    if events and seconds:
        # The rate has a clock of its own, which stops a little later than the total's.
        implied = events / (rate + figures.get("fsync_rate", 0))
        if not math.isclose(implied, seconds, rel_tol=0.1, abs_tol=0.5):
            return contradiction(
                "sysbench", f"{events:.0f} events in {seconds:g} s are not {rate:g} a second"
            )
    if figures.get("latency", 0) > figures.get("latency_max", math.inf) + 0.01:
        return contradiction("sysbench", "the average latency is above the highest")
    return None
