"""dnsperf's closing statistics. Loss is a metric here: a workload's checks say how much is fine."""

import re

from twinbench.workloads.parsers.parsed import Metrics, Parsed, excerpt, output_lines, parsed_from

_COUNT = r"([0-9]{1,20})\b"
_DECIMAL = r"([0-9]{1,20}\.[0-9]{1,20})"
_ANSWERS = ("NOERROR", "NXDOMAIN")


def parse(text: str) -> Parsed:
    lines = output_lines(text)
    runs = lines.count("Statistics:")
    if runs == 0:
        errors = [line for line in lines if line.lower().startswith("error")]
        cause = f" ({excerpt(errors[-1])})" if errors else ""
        return Parsed(problem=f"dnsperf printed no statistics{cause}")
    if runs > 1:
        return Parsed(problem=f"the output holds {runs} runs of dnsperf, not one")

    fields: dict[str, str] = {}
    for line in lines[lines.index("Statistics:") + 1 :]:
        if line.endswith("Statistics:"):  # connections have an "Average Latency" of their own
            break
        label, _, value = line.partition(":")
        fields.setdefault(label, value.strip())
    try:
        return _read(fields)
    except LookupError as missing:
        return Parsed(problem=f"dnsperf's statistics have no readable '{missing.args[0]}' line")


def _read(fields: dict[str, str]) -> Parsed:
    sent, completed, lost = (
        int(_match(fields, f"Queries {what}", _COUNT)[1]) for what in ("sent", "completed", "lost")
    )
    metrics: Metrics = {
        "throughput": (float(_match(fields, "Queries per second", _DECIMAL)[1]), "q/s"),
        "sent": (sent, "queries"),
        "completed": (completed, "queries"),
        "lost": (lost, "queries"),
        # From the counts, since dnsperf rounds a small loss to 0.00%.
        "lost_pct": (100 * lost / sent if sent else 0.0, "%"),
    }
    problem: str | None = f"none of {sent} queries was answered"
    if completed:
        latency = _match(
            fields, "Average Latency (s)", rf"{_DECIMAL} \(min {_DECIMAL}, max {_DECIMAL}\)"
        )
        metrics["latency"] = (_milliseconds(latency[1]), "ms")
        metrics["latency_max"] = (_milliseconds(latency[3]), "ms")
        codes = {
            code: int(count)
            for code, count in re.findall(rf"\b(\w{{1,20}}) {_COUNT} \(", fields["Response codes"])
        }
        for code in _ANSWERS:
            metrics[f"{code.lower()}_pct"] = (100 * codes.get(code, 0) / completed, "%")
        problem = _failures(codes, completed)
    return parsed_from(metrics, problem)


def _failures(codes: dict[str, int], completed: int) -> str | None:
    """dnsperf counts every response as completed, SERVFAIL and REFUSED included."""
    failed = [f"{count} {code}" for code, count in codes.items() if count and code not in _ANSWERS]
    if failed:
        return excerpt(f"{', '.join(failed)} among {completed} responses")
    if sum(codes.values()) != completed:
        return f"the response codes account for {sum(codes.values())} of {completed} responses"
    return None


def _match(fields: dict[str, str], label: str, pattern: str) -> re.Match[str]:
    match = re.match(pattern, fields[label])
    if match is None:
        raise LookupError(label)
    return match


def _milliseconds(seconds: str) -> float:
    return float(f"{seconds}e3")  # multiplying would turn 0.3346 into 334.59999999999997
