"""Both arms' latency against load, with the target."""

from functools import partial

from textual.content import Content

from twinbench.analysis.probes import find_load_curves
from twinbench.stats.figures import format_value
from twinbench.workloads.open_loop import Slo
from twinbench_tui import styles
from twinbench_tui.charts.plot import Range, Trace, plot
from twinbench_tui.content import GAP, apart, line
from twinbench_tui.detail.data import MARKS, Detail, format_figure, nothing


def draw_target(detail: Detail, slo: Slo, width: int, height: int) -> list[Content]:
    result, point = detail.result, detail.entry.point
    curves = find_load_curves(result.spec, result.probes, point)
    lines = [
        [(step.rate, step.latency) for step in curves.get(arm, {}).values() if step.latency]
        for arm in detail.arms
    ]
    if not (spots := [spot for each in lines for spot in each]):
        return nothing("No rate has been probed yet.")
    top = max(rate for rate, _ in spots)
    series = [
        Trace(mark, style, [(rate / top, latency) for rate, latency in each], True)
        for (mark, style), each in zip(MARKS, lines, strict=True)
    ]
    latencies = [slo.limit, *(latency for _, latency in spots)]
    up = Range(min(latencies) / 1.2, max(latencies) * 1.2, logarithmic=True)
    ticks = {at / 4: format_value(top * at / 4, "") for at in range(5)}
    key = detail.legend() + GAP + line(f"- {slo.text}", styles.BAD)
    about = line(f"by offered {point.definition.primary.unit}, logarithmic", styles.MUTED)
    name = partial(format_figure, slo.metric)
    return [
        apart(key, about, width),
        *plot(series, up, name, ticks, (width, height - 1), slo.limit),
    ]
