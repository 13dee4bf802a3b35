"""What the parts of the live screen have in common."""

from textual.content import Content

from twinbench.analysis.result import Result
from twinbench_tui import styles
from twinbench_tui.content import join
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


def titled(name: str, *notes: Content | str) -> Content:
    """A pane's title, then whichever of the notes say something."""
    said = [
        note if isinstance(note, Content) else Content.styled(note, styles.MUTED)
        for note in notes
        if note
    ]
    return join(Content(" · "), [Content.styled(name, styles.STRONG), *said])
