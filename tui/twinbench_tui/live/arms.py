"""The arms side by side."""

from collections.abc import Iterator, Sequence

from textual.content import Content

from twinbench.analysis.result import ArmResult, Result
from twinbench.model.host import HostSetup
from twinbench.plan.model import Comparison
from twinbench.plan.ssh_address import name_machine
from twinbench.report.placement_map import draw_host
from twinbench.text import plural
from twinbench_tui import styles
from twinbench_tui.content import GAP, join, left, line, titled, widest
from twinbench_tui.dialogs.page import Item
from twinbench_tui.live.arm_facts import Fact, describe_check, list_facts
from twinbench_tui.names import shorten_apart, shorten_names
from twinbench_tui.watching.pane import Pane
from twinbench_tui.watching.platforms import describe_machine

_NARROWEST_COLUMN = 19
_WIDEST_COLUMN = 100


class Arms(Pane):
    """All of them where they fit, and otherwise the two of the selected comparison."""

    def __init__(self, result: Result) -> None:
        super().__init__(result, classes="panel")
        self._selected = result.spec.plan.comparisons[0]
        self._most_lines = 0
        self.lines_wanted = _tallest(result)

    def select(self, comparison: Comparison) -> None:
        if comparison != self._selected:
            self._selected = comparison
            self.draw()

    def limit(self, most_lines: int) -> None:
        if most_lines != self._most_lines:
            self._most_lines = most_lines
            self.draw()

    def show_result(self, result: Result) -> None:
        changed = result.arms != self.result.arms
        self.result = result
        if changed:
            self.lines_wanted = _tallest(result)
            self.draw()

    def draw(self) -> None:
        arms: Sequence[ArmResult] = self.result.arms
        names = widest(map(_name, list_facts(self.result, arms)))
        indent = min(names, max(self.line_width // 8, 12))
        if _column(self.line_width - indent, arms) < _NARROWEST_COLUMN:
            by_name = {each.arm.name: each for each in arms}
            arms = [by_name[self._selected.control], by_name[self._selected.arm]]
        width = _column(self.line_width - indent, arms)

        rows = [[Content(), *(_heading(self.result, each, width) for each in arms)]]
        facts = list_facts(self.result, arms, width)
        short = shorten_names((fact.name for fact in facts), indent - GAP.cell_length)
        for fact in facts:
            cells = [fact.cells.get(each.arm.name, Content()) for each in arms]
            rows.append([_name(fact._replace(name=short[fact.name])), *shorten_apart(cells, width)])
        lines = [
            join(GAP, [left(name, indent), *(left(cell, width) for cell in cells)])
            for name, *cells in rows[: self._most_lines]
        ]
        if len(arms) < len(self.result.arms):  # or the table would jump as the cursor moves
            lines += [Content()] * (min(self._most_lines, self.lines_wanted) - len(lines))
        self.show(lines)
        self.set_title(self._title(len(arms), hidden_lines=len(rows) - self._most_lines))

    def _title(self, shown: int, hidden_lines: int) -> Content:
        arms = self.result.arms
        notes = []
        if shown < len(arms):
            verified = sum(each.verified for each in arms)
            notes += [f"{shown} of {len(arms)} shown", f"{verified} verified"]
        if hidden_lines > 0:
            notes.append(plural(hidden_lines, "more line"))
        return titled("Arms", *notes, "a shows all" if notes else "")


def describe_arms(result: Result) -> Iterator[Item]:
    """Every arm in turn, with nothing cut."""
    facts = list_facts(result, result.arms)
    for index, each in enumerate(result.arms):
        if index:
            yield Content()
        yield _heading(result, each, _WIDEST_COLUMN)
        for fact in facts:
            if cell := fact.cells.get(each.arm.name):
                yield _name(fact), cell
        if each.boot and (checked := each.boot.verification.checked):
            yield _name(Fact("checked", {})), line(" ".join(checked))
    if host := result.spec.host:
        yield from _describe_driver(result, host)
        yield from _draw_placements(host)


def _describe_driver(result: Result, host: HostSetup) -> Iterator[Item]:
    if host.driver:
        yield from (Content(), line("Driver", styles.STRONG))
        yield _name(Fact("machine", {})), line(describe_machine(host.driver))
        for arm in result.spec.plan.arms:
            speed = f"{mbits:,} Mbit/s" if (mbits := host.link_speed(arm)) else "speed unknown"
            yield _name(Fact("link", {})), line(f"to arm {arm.name}: {speed}")


def _draw_placements(host: HostSetup) -> Iterator[Item]:
    titles = [("Placement", host)]
    if host.machines[1:]:
        titles = [
            (f"On {name_machine(x.uri)}", host.changed(placement=x.placement, machines=(x,)))
            for x in host.machines
        ]
    for title, one in titles:
        if drawn := draw_host(one):
            yield Content()
            yield line(f"{title}: a column for each core, a row for each thread", styles.STRONG)
            yield from map(Content, drawn)


def _column(room: int, arms: Sequence[ArmResult]) -> int:
    return min(room // len(arms) - GAP.cell_length, _WIDEST_COLUMN)


def _tallest(result: Result) -> int:
    return 1 + len(list_facts(result, result.arms))


def _name(fact: Fact) -> Content:
    if fact.differs:
        return Content.styled("≠ ", styles.DIFFERENT) + line(fact.name)
    return GAP + line(fact.name, styles.MUTED)


def _heading(result: Result, arm: ArmResult, width: int) -> Content:
    """The check's sign is the last thing to go."""
    name, check = line(arm.arm.name, styles.STRONG), describe_check(result, arm)
    role = Content.styled(" (control)" if arm is result.arms[0] else "", styles.MUTED)
    for heading in (name + role + GAP + check, name + GAP + check):
        if heading.cell_length <= width:
            return heading
    short = shorten_names((each.arm.name for each in result.arms), width - 2)[arm.arm.name]
    name = line(short, styles.STRONG)
    return name + " " + check[:1] if arm.boot else name
