"""This run's answer to a published figure, in that figure's terms: as words and as JSON."""

from collections import Counter
from collections.abc import Sequence

from twinbench.analysis.published import Beside, Reading
from twinbench.plan.model import PublishedFigure
from twinbench.report.blocks import Cell
from twinbench.stats.figures import (
    as_bounds,
    as_percent,
    format_change,
    format_interval,
    format_share,
    format_value,
)
from twinbench.workloads.params import as_written


def word_reading(figure: PublishedFigure, reading: Reading) -> Cell:
    """The estimate, with its interval in small print."""
    judgement, metric = reading.judgement, reading.metric
    change, interval = format_change(reading.change), format_interval(reading.interval)
    subject = "CPU" if figure.terms == "cpu" else metric.name
    if reading.in_time and metric.better == "higher":
        subject = "time"
    if figure.terms == "values" or reading.change is None:  # values of zero have no ratio
        before, after = (format_value(x, metric.unit) for x in (judgement.control, judgement.arm))
        text = f"{before.removesuffix(' ' + after.rpartition(' ')[2])} to {after}"
        if bounds := judgement.difference_interval:
            interval = f"{bounds.low:+.3g} to {bounds.high:+.3g} {metric.unit}".strip()
        return Cell(text, interval if reading.change is None else f"{change}: {interval}")
    if figure.terms == "spread" and judgement.spread is not None:
        return Cell(f"{change}, spread {judgement.spread:.1%}", interval)
    is_ratio = (figure.against or figure.across) and figure.terms != "cpu"
    return Cell(f"{subject} {'ratio ' * bool(is_ratio)}{change}", interval)


def word_outcome(reading: Reading) -> Cell:
    judgement = reading.judgement
    bound = "lower bound" * judgement.bound
    if not reading.judged:
        return Cell("none", bound)
    return Cell(
        judgement.verdict, bound or "withheld" * bool(judgement.withheld), judgement.verdict
    )


def word_count(beside: Beside, margin: float) -> tuple[Cell, list[str]]:
    """The count as a study makes it, and the verdicts, which go by intervals."""
    count = f"{beside.count_within(margin)} of {len(beside.readings)} within {format_share(margin)}"
    tally = [f"{number} {verdict}" for verdict, number in _tally(beside.readings).most_common()]
    return Cell(count, "by estimate"), tally


def name_reading(reading: Reading, among: Sequence[Reading]) -> str:
    """Only what tells it from the others."""
    point = reading.point
    alike = [each.point for each in among if each.point.workload == point.workload]
    words = [point.workload] * (len(alike) < len(among))
    words += [
        f"{key}={as_written(value)}" if isinstance(value, bool) else as_written(value)
        for key, value in point.params.items()
        if any(other.params.get(key) != value for other in alike)
    ]
    return " ".join([*words, *([f"arm {reading.arm}"] if reading.arm else [])])


def describe_beside(beside: Beside, margin: float) -> dict[str, object]:
    return {
        **beside.figure.model_dump(),
        "missing": beside.missing,
        "within_margin": beside.count_within(margin) if beside.figure.terms == "count" else None,
        "results": list(map(_describe_reading, beside.readings)),
    }


def _tally(readings: Sequence[Reading]) -> Counter[str]:
    return Counter(each.judgement.verdict for each in readings if each.judged)


def _describe_reading(reading: Reading) -> dict[str, object]:
    judgement = reading.judgement
    return {
        "workload": reading.point.workload,
        "params": reading.point.params,
        "arm": reading.arm,
        "metric": reading.metric.name,
        "unit": reading.metric.unit,
        "control_value": judgement.control,
        "arm_value": judgement.arm,
        "rounds": judgement.rounds,
        "change_pct": as_percent(reading.change),
        **as_bounds(reading.interval),
        "spread_pct": as_percent(judgement.spread),
        "verdict": judgement.verdict if reading.judged else None,
        "withheld": judgement.withheld if reading.judged else None,
        "bound": "at-least" if judgement.bound else None,
    }
