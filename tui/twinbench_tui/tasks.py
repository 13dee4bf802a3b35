"""Work that may wait for libvirt, a build or the disk, kept off the thread that takes keys."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from textual.app import App
from textual.widget import Widget

from twinbench.errors import TwinbenchError
from twinbench.host.affinity import ROAMING, use_all_cpus
from twinbench_tui.content import block

Outcome = TypeVar("Outcome")
_ASKING = threading.Lock()


def in_background(
    widget: Widget | App[Any],
    work: Callable[[], Outcome],
    done: Callable[[Outcome], object],
    failed: Callable[[TwinbenchError], object] | None = None,
    *,
    whole_host: bool = False,
) -> None:
    """`done` or `failed` is called in the widget's own turn, unless it has gone by then.

    The thread is a daemon, unlike Textual's workers, which leaving would wait for. `whole_host` is
    for work that counts the host's CPUs or starts a runner: both go by the thread's affinity.
    """

    def hand_over(call: Callable[[], object]) -> None:
        def deliver() -> None:  # returns nothing, or Textual would wait for a screen to close
            if widget.is_attached:
                call()

        widget.call_later(deliver)

    def run() -> None:
        if whole_host:
            use_all_cpus()
        try:
            outcome = work()
        except Exception as error:
            explained = as_twinbench_error(error)
            hand_over(lambda: failed(explained) if failed else complain(widget, explained))
        else:
            hand_over(lambda: done(outcome))

    threading.Thread(target=run, name=ROAMING if whole_host else "task", daemon=True).start()


def ask_host(
    widget: Widget,
    work: Callable[[], Outcome],
    done: Callable[[Outcome], object],
    failed: Callable[[TwinbenchError], object] | None = None,
) -> None:
    """One question at a time: the first may start libvirt, and doctor times a piece of work."""

    def in_turn() -> Outcome:
        with _ASKING:
            return work()

    in_background(widget, in_turn, done, failed, whole_host=True)


def complain(widget: Widget | App[Any], error: TwinbenchError) -> None:
    widget.notify(in_words(error), severity="error", timeout=10, markup=False)


def tell(widget: Widget, text: str) -> None:
    widget.notify(block(text).plain, markup=False)


def in_words(error: TwinbenchError) -> str:
    return block(f"{error.message}\n{error.hint or ''}".strip()).plain


def as_twinbench_error(error: Exception) -> TwinbenchError:
    if isinstance(error, TwinbenchError):
        return error
    if isinstance(error, OSError) and error.filename:
        return TwinbenchError(
            f"Cannot use {error.filename}: {error.strerror}.",
            "Check that its folder exists, has room and may be written to.",
        )
    return TwinbenchError(
        f"twinbench met an error that it does not expect: {error!r}",
        "Please report it. No run is affected.",
    )
