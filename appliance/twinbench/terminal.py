"""The one line on standard error that is redrawn, and how other output keeps clear of it."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator

_lock = threading.RLock()
_drawn = ""


def can_redraw() -> bool:
    return bool(sys.stderr) and sys.stderr.isatty() and os.environ.get("TERM", "dumb") != "dumb"


def can_ask() -> bool:
    """A question on standard error would be both seen and answered."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def redraw(line: str) -> None:
    """An empty line erases it."""
    global _drawn
    with _lock, contextlib.suppress(OSError):  # the terminal has hung up
        if line != _drawn:
            from rich.cells import set_cell_size  # too slow an import for --help

            _drawn = line
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80  # 0 on a serial line
            sys.stderr.write(f"\r\x1b[K{set_cell_size(line, width - 1).rstrip()}")
            sys.stderr.flush()


@contextlib.contextmanager
def cleared() -> Iterator[None]:
    """For a line that stays, or a question. Nothing is drawn meanwhile."""
    with _lock:
        redraw("")
        yield
