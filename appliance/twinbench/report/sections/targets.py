"""Latency against load for every arm, at each point that has a latency target."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from twinbench.analysis.probes import LoadStep, find_load_curves
from twinbench.analysis.result import Result
from twinbench.report.blocks import Block, Cell, Figure, Heading, Line, Paragraph, Table
from twinbench.report.charts.curves import draw_against_load
from twinbench.stats.figures import format_value
from twinbench.workloads.open_loop import Slo

TITLE = "Latency against load"

_NOTE = (
    "Each figure is the median of the probes at about that rate, over all rounds. A probe also "
    "misses the target if it has errors or does not keep up with its rate."
)


def write(result: Result) -> Iterator[Block]:
    spec, drawn = result.spec, False
    looks = {arm.name: at for at, arm in enumerate(spec.plan.arms)}
    for point in spec.points:
        if point.slo and (curves := find_load_curves(spec, result.probes, point)):
            slo, unit, drawn = point.slo, point.definition.primary.unit, True
            lines = {
                (arm, looks[arm]): [(x.rate, x.latency) for x in steps.values() if x.latency]
                for arm, steps in curves.items()
            }
            panel = draw_against_load(lines, slo.limit, slo.metric.unit)
            panel = replace(
                panel, title=f"{slo.metric.name} (logarithmic)", x_title=f"offered {unit}"
            )
            plain: list[Block] = [Heading(point.label), _tabulate(curves, slo, unit)]
            yield Figure("curves", {"title": point.label, "panels": [panel]}, plain)
    if drawn:
        yield Paragraph(_NOTE, "note")


def _tabulate(curves: Mapping[str, Mapping[int, LoadStep]], slo: Slo, unit: str) -> Table:
    lines = []
    for number in sorted({number for steps in curves.values() for number in steps}):
        found = [steps.get(number) for steps in curves.values()]
        there = [step for step in found if step]
        rate = sum(x.rate * x.probes for x in there) / sum(x.probes for x in there)
        cells = [cell for step in found for cell in _word(step, slo)]
        lines.append(Line([format_value(rate, ""), *cells]))
    header = [word for arm in curves for word in (f"{slo.metric.name} in {arm}", "met")]
    return Table([unit, *header], lines, right=range(len(header) + 1))


def _word(step: LoadStep | None, slo: Slo) -> list[Cell]:
    if not step:
        return [Cell("-"), Cell("")]
    latency = "failed" if step.latency is None else format_value(step.latency, slo.metric.unit)
    return [Cell(latency), Cell(f"{step.met} of {step.probes}")]


def describe_targets(result: Result) -> list[dict[str, object]]:
    """For JSON."""
    return [
        {"workload": point.workload, "params": point.params}
        | {"metric": slo.metric.name, "unit": slo.metric.unit, "limit": slo.limit}
        | {"curves": {arm: [x._asdict() for x in steps.values()] for arm, steps in curves.items()}}
        for point in result.spec.points
        if (slo := point.slo)
        for curves in [find_load_curves(result.spec, result.probes, point)]
    ]
