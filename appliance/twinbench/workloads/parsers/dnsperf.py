"""dnsperf's closing statistics. Loss is a metric here: a workload's checks say how much is fine."""

import math
import re

from twinbench.workloads.parsers.parsed import (
    COUNT,
    DECIMAL,
    Metrics,
    Parsed,
    Unreadable,
    contradiction,
    excerpt,
    find_lines,
    output_lines,
)

_SHARE = rf"{COUNT}(?: \(.*\))?"
# To an update, NXDOMAIN says that a prerequisite failed.
_ANSWERS = {"Queries": ("NOERROR", "NXDOMAIN"), "Updates": ("NOERROR",)}


def parse(text: str) -> Parsed:
    lines = output_lines(text)
    closing = _closing(lines)
    runs = find_lines(closing, "(Queries|Updates) sent:.*")
    if not runs:
        errors = [line for line in lines if line.lower().startswith("error")]
        cause = f" ({excerpt(errors[-1])})" if errors else ""
        return Parsed(problem=f"dnsperf printed no statistics{cause}")
    if len(runs) > 1:
        return Parsed(problem=f"the output holds {len(runs)} runs of dnsperf, not one")

    fields: dict[str, str] = {}
    for line in closing[closing.index(runs[0][0]) :]:
        label, _, value = line.partition(":")
        fields.setdefault(label, value.strip())
    noun = runs[0][1]
    try:
        metrics, codes = _measure(fields, noun)
        problems = [_failures(metrics, codes, noun)]
        if f"{noun} interrupted" in fields or "[Status] Testing complete (interruption)" in lines:
            problems.append("dnsperf was interrupted")
        problem = "; ".join(filter(None, problems)) or _impossibility(fields, metrics)
    except Unreadable as unreadable:
        return Parsed(problem=str(unreadable))
    return Parsed(metrics, problem)


def _closing(lines: list[str]) -> list[str]:
    """Without the statistics of intervals and connections, which use the same labels."""
    kept, other = [], False
    for line in lines:
        if line.endswith("Statistics:") or line.startswith("[Status]"):
            other = line.endswith(("Interval Statistics:", "Connection Statistics:"))
        elif not other:
            kept.append(line)
    return kept


def _measure(fields: dict[str, str], noun: str) -> tuple[Metrics, dict[str, int]]:
    """Also returns how often each response code came."""
    sent, completed, lost = (
        int(_match(fields, f"{noun} {what}", _SHARE)[1]) for what in ("sent", "completed", "lost")
    )
    rate = float(_match(fields, f"{noun} per second", DECIMAL)[1])
    metrics: Metrics = {
        "throughput": (rate, "q/s" if noun == "Queries" else "updates/s"),
        "sent": (sent, noun.lower()),
        "completed": (completed, noun.lower()),
        "lost": (lost, noun.lower()),
        # From the counts, since dnsperf rounds a small loss to 0.00%.
        "lost_pct": (100 * lost / sent if sent else 0.0, "%"),
    }
    if not completed:
        return metrics, {}
    latency = _match(fields, "Average Latency (s)", rf"{DECIMAL} \(min {DECIMAL}, max {DECIMAL}\)")
    metrics["latency"] = (_milliseconds(latency[1]), "ms")
    metrics["latency_max"] = (_milliseconds(latency[3]), "ms")
    listed = _match(fields, "Response codes", ".*")[0]
    codes = {code: int(count) for code, count in re.findall(rf"\b(\w{{1,20}}) {COUNT} \(", listed)}
    for code in _ANSWERS["Queries"]:
        metrics[f"{code.lower()}_pct"] = (100 * codes.get(code, 0) / completed, "%")
    return metrics, codes


def _failures(metrics: Metrics, codes: dict[str, int], noun: str) -> str | None:
    """dnsperf counts every response as completed, SERVFAIL and REFUSED included."""
    completed = metrics["completed"][0]
    if not completed:
        return f"none of {metrics['sent'][0]} {noun.lower()} was answered"
    if failed := [f"{n} {code}" for code, n in codes.items() if n and code not in _ANSWERS[noun]]:
        return excerpt(f"{', '.join(failed)} among {completed} responses")
    if sum(codes.values()) != completed:
        return f"the response codes account for {sum(codes.values())} of {completed} responses"
    return None


def _impossibility(fields: dict[str, str], metrics: Metrics) -> str | None:
    rate, sent, completed, lost = (
        metrics[name][0] for name in ("throughput", "sent", "completed", "lost")
    )
    if not math.isclose(completed + lost, sent, rel_tol=0.02, abs_tol=1):
        return contradiction("dnsperf", f"{completed} completed and {lost} lost of {sent} sent")
    if "Run time (s)" in fields:
        seconds = float(_match(fields, "Run time (s)", DECIMAL)[1])
        if not math.isclose(rate * seconds, completed, rel_tol=0.02):
            return contradiction(
                "dnsperf", f"{completed} responses in {seconds:g} s are not {rate:g} a second"
            )
    if metrics["latency"][0] > metrics["latency_max"][0]:
        return contradiction("dnsperf", "the average latency is above the highest")
    return None


def _match(fields: dict[str, str], label: str, pattern: str) -> re.Match[str]:
    if label in fields and (match := re.fullmatch(pattern, fields[label])):
        return match
    raise Unreadable(f"dnsperf's statistics have no readable '{label}' line")


def _milliseconds(seconds: str) -> float:
    return float(f"{seconds}e3")  # multiplying would turn 0.3346 into 334.59999999999997
