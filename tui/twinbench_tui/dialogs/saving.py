"""Writes a file, and asks before it replaces one."""

from collections.abc import Callable
from pathlib import Path

from textual.content import Content
from textual.widget import Widget

from twinbench.errors import TwinbenchError
from twinbench.writing import write_durably
from twinbench_tui.content import line
from twinbench_tui.dialogs.confirm import Confirm
from twinbench_tui.tasks import in_background


def save_file(
    widget: Widget,
    path: Path,
    make_text: Callable[[], str],
    saved: Callable[[], object],
    failed: Callable[[TwinbenchError], object] | None = None,
    replace: bool = False,
) -> None:
    """`make_text` runs off the screen's thread, before the file is touched."""

    def write() -> bool:
        text = make_text()
        if path.is_file() and not replace:
            return False
        write_durably(path, text)
        return True

    def answered(confirmed: bool | None) -> None:
        if confirmed:
            save_file(widget, path, make_text, saved, failed, replace=True)

    def written(done: bool) -> None:
        if done:
            saved()
        else:
            consequence = line(f"{path} exists. What it holds now would be lost.")
            widget.app.push_screen(Confirm(Content("Replace this file?"), consequence), answered)

    in_background(widget, write, written, failed)
