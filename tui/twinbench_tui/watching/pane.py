"""A part of a screen that shows a run as it goes on."""

from twinbench.analysis.result import Result
from twinbench_tui.widgets.lines import Lines


class Pane(Lines):
    """Draws a result to fit its width."""

    def __init__(self, result: Result, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.result = result

    def show_result(self, result: Result) -> None:
        self.result = result
        self.draw()

    def draw(self) -> None:
        raise NotImplementedError

    def on_resize(self) -> None:
        self.draw()
