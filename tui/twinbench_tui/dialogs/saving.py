"""Writes a file, and asks before it replaces one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual.widget import Widget

from twinbench.errors import TwinbenchError
from twinbench.files import write_durably
from twinbench_tui.dialogs.confirm import confirm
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

    def written(done: bool) -> None:
        if done:
            saved()
        else:
            again = partial(save_file, widget, path, make_text, saved, failed, replace=True)
            consequence = f"{path} exists. What it holds now would be lost."
            confirm(widget, "Replace this file?", consequence, again)

    in_background(widget, write, written, failed)
