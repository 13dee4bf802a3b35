"""Why a run failed, and the warnings about its numbers."""

import time
from collections.abc import Iterator

from textual.content import Content

from twinbench.analysis.decision import decide
from twinbench.analysis.result import Result
from twinbench.errors import TwinbenchError
from twinbench.model.status import Failure
from twinbench.report.decision import WORDS, state_decision
from twinbench.text import plural
from twinbench_tui import styles
from twinbench_tui.content import block, line, titled
from twinbench_tui.dialogs.page import Item
from twinbench_tui.watching.pane import Pane

_SIGN = Content.styled("! ", f"{styles.STRONG} {styles.CAUTION}")


class Notices(Pane):
    """Takes no room while there is nothing to say."""

    def __init__(self, result: Result) -> None:
        super().__init__(result, classes="panel")
        self._unreadable: Failure | None = None

    @property
    def failure(self) -> Failure | None:
        status = self.result.status
        return self._unreadable or (status.failure if status.state == "failed" else None)

    def show_unreadable(self, error: TwinbenchError) -> None:
        self._unreadable = Failure.of(error)
        self.draw()

    def show_result(self, result: Result) -> None:
        self._unreadable = None
        super().show_result(result)

    def draw(self) -> None:
        failure, warnings = self.failure, self.result.warnings
        self.display = bool(failure or warnings)
        height, width = self.screen.size.height, max(self.line_width, 10)
        count = plural(len(warnings), "warning")
        if failure:
            name = "The screen is out of date" if self._unreadable else "The run failed"
            hint = block(failure.hint or "", styles.STRONG).wrap(width) if failure.hint else []
            message = block(failure.message, styles.BAD).wrap(width)
            lines = _shortened(message, max(height // 4 - len(hint), 2)) + hint[: height // 6]
            self.set_title(titled(name, count if warnings else "", "w shows all"))
        else:
            most = height // 12 + self.screen.has_class("-tall")
            lines = [_SIGN + line(text) for text in warnings[:most]]
            self.set_title(titled(count.capitalize(), "w shows all"))
        self.show(lines)


def describe_notices(result: Result, failure: Failure | None) -> Iterator[Item]:
    """The failure, the decision, labels, warnings and operators' actions, with nothing cut."""
    if failure:
        yield block(failure.message, styles.BAD)
        yield from (block(failure.hint or "", styles.STRONG), Content())
    ruling = decide(result)
    word = line(WORDS[ruling.decision], styles.DECISIONS[ruling.decision])
    yield word, block(" ".join(state_decision(result, ruling)))
    yield from ((line(label.name, styles.CAUTION), line(label.text)) for label in result.labels)
    yield from ((line("warning", styles.CAUTION), block(text)) for text in result.warnings)
    for event in result.events:
        if event.kind != "warning":
            clock = time.strftime("%H:%M:%S", time.localtime(event.time))
            yield line(clock, styles.MUTED), block(event.text)
    if not (failure or result.warnings):
        yield line("There are no warnings.")


def _shortened(lines: list[Content], most: int) -> list[Content]:
    """The cause comes first, and a console's last lines say most about it."""
    if len(lines) <= most:
        return lines
    head = most // 2
    tail = lines[len(lines) - (most - head - 1) :]
    return [*lines[:head], Content.styled("    …", styles.MUTED), *tail]
