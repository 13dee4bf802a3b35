"""A tree of CPU time to walk through, with the largest change first."""

from collections.abc import Iterator

from textual.binding import Binding
from textual.content import Content

from twinbench.analysis.call_tree import Node, by_calls, by_subsystem, grow_tree
from twinbench.analysis.why import Why
from twinbench.report.why import format_time
from twinbench.stats.figures import format_value
from twinbench_tui import styles
from twinbench_tui.content import left, line, right
from twinbench_tui.widgets.menu import Menu, Option

_SMALLEST = 0.002  # of both arms' time
_COLUMN = 10
_MOST_INDENT = 12


def draw_columns(*texts: str, style: str = "") -> Content:
    return Content.assemble(*(right(line(text, style), _COLUMN) for text in texts))


class TimeTree(Menu):
    BINDINGS = [
        Binding("right,enter", "unfold", "Open", key_display="→"),
        Binding("left", "fold", "Close", key_display="←"),
    ]

    def __init__(self) -> None:
        super().__init__(classes="panel")
        self._root, self._open = Node("all"), set[str]()
        self._sure: set[str] = set()

    def show_why(self, why: Why, from_programs: bool) -> None:
        """It opens along the largest change."""
        self._root = node = grow_tree(why, by_calls if from_programs else by_subsystem)
        tops = why.programs if from_programs else why.subsystems
        self._sure = {f";{each.name}" for each in tops}
        self._sure |= {f";{x.subsystem};{x.name}" for x in why.functions if not from_programs}
        self._open, key = set(), ""
        while self._sure and (children := self._list_children(node)):
            node = children[0]
            self._open.add(key := f"{key};{node.name}")
            if not from_programs or node.change / (self._root.change or 1) < 0.5:
                break
        self.offer(list(self._draw(self._root, "")))

    def _list_children(self, node: Node) -> list[Node]:
        least = _SMALLEST * (self._root.control + self._root.arm)
        shown = (child for child in node.children.values() if child.control + child.arm >= least)
        return sorted(shown, key=lambda child: -abs(child.change))

    def _draw(self, parent: Node, above: str) -> Iterator[Option]:
        for node in self._list_children(parent):
            key = f"{above};{node.name}"
            mark = "-" if key in self._open else "+"
            indent = " " * min(2 * above.count(";"), _MOST_INDENT + above.count(";") // 2)
            name = Content(f"{indent}{mark if self._list_children(node) else ' '} ") + line(
                node.name
            )
            is_sure = key in self._sure
            style = (styles.BAD if node.change > 0 else styles.GOOD) * is_sure
            times = draw_columns(*(format_value(each, "us") for each in (node.control, node.arm)))
            change = draw_columns(format_time(node.change), style=style)
            yield Option(key, name, times + change + left(Content(" sure" * is_sure), 5))
            if key in self._open:
                yield from self._draw(node, key)

    def action_unfold(self) -> None:
        self._open.add(self.selected or "")
        self.offer(list(self._draw(self._root, "")))

    def action_fold(self) -> None:
        """One that is closed already gives way to its parent."""
        key = self.selected or ""
        if key not in self._open:
            key = key.rpartition(";")[0] or key
        self._open.discard(key)
        self.offer(list(self._draw(self._root, "")), select=key)
