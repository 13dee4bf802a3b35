"""A bill's waterfalls, kept current while the run goes on."""

from collections.abc import Callable, Iterator

from textual.app import ComposeResult
from textual.content import Content

from twinbench.analysis.bill import Waterfall, find_waterfalls
from twinbench.analysis.result import Result
from twinbench.plan.model import Bill
from twinbench.report.as_text import lay_out
from twinbench.report.bill_wording import format_step, name_step
from twinbench.report.blocks import Section
from twinbench.report.charts.scale import ticks_in_letters
from twinbench.report.charts.waterfall import fit_chart
from twinbench.report.sections.bill import explain, name_waterfall
from twinbench_tui import keys, styles
from twinbench_tui.content import GAP, block, join, left, line, right, widest
from twinbench_tui.screen import FullScreen
from twinbench_tui.watching.banner import Banner
from twinbench_tui.widgets.drawing import Pager
from twinbench_tui.widgets.footer import footer

POLL_SECONDS = 1.0
_WIDEST_BAR = 81
_LOOKS = {"heading": styles.STRONG, "note": styles.MUTED}
_BARS = {"item": styles.ACTIVE, "alone": styles.MUTED, "remainder": styles.CAUTION}


class BillScreen(FullScreen):
    """`latest` gives the run as the live screen has it."""

    AUTO_FOCUS = "Pager"
    BINDINGS = [*keys.ways_out("the run")]

    def __init__(self, latest: Callable[[], Result], bill: Bill) -> None:
        super().__init__()
        self._latest, self._bill, self._result = latest, bill, latest()
        self._banner, self._body = Banner(self._result), Pager(self._draw, classes="panel")

    def compose(self) -> ComposeResult:
        yield from (self._banner, self._body, footer())

    def on_mount(self) -> None:
        self._body.set_title(Content("The bill"))
        self.set_interval(POLL_SECONDS, self._poll)

    def _poll(self) -> None:
        before, self._result = self._result, self._latest()
        if _news(before) != _news(self._result):
            self._banner.show_result(self._result)
            self._body.redraw()

    def _draw(self, width: int) -> list[Content]:
        result, lines = self._result, []
        for waterfall in find_waterfalls(result, self._bill):
            lines += [*_draw_waterfall(waterfall, result, width), Content()]
        rest = lay_out(Section("bill", "", list(explain(result, self._bill))), width)
        return lines + [block(each.text, _LOOKS.get(each.kind, "")) for each in rest]


def _draw_waterfall(waterfall: Waterfall, result: Result, width: int) -> Iterator[Content]:
    chart = fit_chart(waterfall, result.spec.plan.stop.margin)
    rows = [[line(name, styles.MUTED) for name in ("mitigation", "share", "interval", "verdict")]]
    for step in waterfall.lines:
        share, interval, verdict = format_step(step)
        verdict = "waiting" if result.live and not step.judgement.rounds else verdict
        title = line(name_step(step), styles.STRONG * (step.kind == "total"))
        rows.append(
            [title, line(share), line(interval), line(verdict, styles.VERDICTS.get(verdict, ""))]
        )
    widths = [widest(column) for column in zip(*rows, strict=True)]
    room = min(max(width - sum(widths) - 4 * GAP.cell_length, 8), _WIDEST_BAR)
    bars = [Content.styled(ticks_in_letters(chart.ticks, room), styles.MUTED)]
    for step in waterfall.lines:
        shape = chart.shape(step)
        letters = shape.in_letters(room, "█─├┤") if shape else " " * room
        bars.append(Content.styled(letters, _BARS.get(step.kind, "")))
    yield line(name_waterfall(waterfall), styles.STRONG)
    for (name, *figures, last), bar in zip(rows, bars, strict=True):
        yield join(GAP, [left(name, widths[0]), *map(right, figures, widths[1:]), bar, last])


def _news(result: Result) -> object:
    return result.status.state, result.rounds, result.arms
