"""Opens a dialog for the sake of its answer."""

import inspect
from collections.abc import Callable
from typing import TypeVar

from textual.screen import Screen
from textual.widget import Widget

Answer = TypeVar("Answer")


def open_dialog(widget: Widget, dialog: Screen[Answer], then: Callable[[Answer], object]) -> None:
    """`then` is not called if the dialog is cancelled."""

    async def closed(answer: Answer | None) -> None:
        # Only a coroutine is awaited: waiting for a screen to close would never end.
        if answer is not None and inspect.iscoroutine(outcome := then(answer)):
            await outcome

    widget.app.push_screen(dialog, closed)
