"""pgbench's summary. Skipped, late and retried transactions were asked for, so they are metrics."""

from twinbench.workloads.parsers.parsed import (
    COUNT,
    DECIMAL,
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

_PROCESSED = "number of transactions actually processed:"
_SHARE = rf"{COUNT}(?:/[0-9]+)?(?: \(.*\))?"
_TIME = rf"{DECIMAL} ms(?: \(.*\))?"
# The lines for each script begin with a dash, and so match none of these.
_FIGURES = {
    "transactions": (_PROCESSED, _SHARE, "transactions"),
    "latency": ("latency average ?[=:]", _TIME, "ms"),
    "latency_stddev": ("latency stddev ?[=:]", _TIME, "ms"),
    "failed": ("number of failed transactions:", _SHARE, "transactions"),
    "retried": ("number of transactions retried:", _SHARE, "transactions"),
    "skipped": ("number of transactions skipped:", _SHARE, "transactions"),
    "late": ("number of transactions above the [0-9.]+ ms latency limit:", _SHARE, "transactions"),
}


def parse(text: str) -> Parsed:
    lines = output_lines(text)
    errors = find_lines(
        lines, r"pgbench: (?:error|fatal): .*|[Cc]lient [0-9]+ .*aborted.*|Run was aborted.*"
    )
    failure = (
        f"pgbench failed: {excerpt(errors[0][0].removeprefix('pgbench: '))}" if errors else None
    )
    # Before version 14 there are two rates, and the second leaves the connecting out.
    rates = find_lines(lines, rf"tps = {DECIMAL}(?: \((.*)\))?")
    runs = max(
        len(find_lines(lines, f"{_PROCESSED}.*")),
        len([each for each in rates if not (each[2] or "").startswith("excluding")]),
    )
    if runs > 1:
        return Parsed(problem=f"the output holds {runs} runs of pgbench, not one")
    if not rates:
        return Parsed(problem=failure or f"pgbench printed no readable tps{last_words(lines)}")
    metrics: Metrics = {"throughput": (float(rates[-1][1]), "tx/s")}
    try:
        metrics |= find_figures(lines, _FIGURES)
        figures = {name: value for name, (value, _) in metrics.items()}
        problem = (
            failure
            or _shortfall(lines, figures)
            or _impossibility(lines, figures, float(rates[0][1]))
        )
    except Unreadable as unreadable:
        return Parsed(problem=failure or str(unreadable))
    return Parsed(metrics, problem)


def _shortfall(lines: list[str], figures: dict[str, float]) -> str | None:
    if "transactions" not in figures:
        return "pgbench's summary does not say how many transactions it processed"
    done = figures["transactions"]
    if failed := figures.get("failed"):
        return f"{failed:.0f} of {done + failed:.0f} transactions failed"
    if not done or not figures["throughput"]:
        return "no transaction was processed"
    for due in find_lines(lines, rf"{_PROCESSED} [0-9]+/{COUNT}"):
        if done + figures.get("skipped", 0) < int(due[1]):
            return f"pgbench was cut short after {done:.0f} of {due[1]} transactions"
    return None


def _impossibility(lines: list[str], figures: dict[str, float], gross_rate: float) -> str | None:
    """An aborted run prints the usual summary, and says that it is one only on standard error."""
    if find_lines(lines, "rate limit schedule lag.*"):
        return None  # latency then includes the lag, and the run ends with its last transaction
    asked = find_number(lines, "duration:", rf"{COUNT} s") or 0
    connecting = (find_number(lines, "initial connection time =", _TIME) or 0) / 1000
    seconds = figures["transactions"] / (gross_rate or figures["throughput"]) + connecting
    if seconds < 0.8 * asked:
        return f"pgbench was cut short: its transactions and tps make {seconds:.3g} s of {asked:g}"
    clients = find_number(lines, "number of clients:", COUNT)
    latency = figures.get("latency", 0)
    if clients and gross_rate * (latency - 0.001) / 1000 > 1.5 * clients:
        what = f"{clients:g} clients that wait {latency:g} ms cannot reach {gross_rate:g} tps"
        return contradiction("pgbench", what)
    return None
