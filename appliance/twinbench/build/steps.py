"""A build's numbered steps, told to whoever watches and kept in a log."""

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from twinbench.progress import Progress, Update

OnLine = Callable[[str], None]
Begin = Callable[[int, str], OnLine]
"""Given a step's number and title, returns what takes the lines of its output."""


@contextlib.contextmanager
def logged_steps(subject: str, count: int, log: Path, progress: Progress) -> Iterator[Begin]:
    started = time.monotonic()
    with log.open("w", buffering=1) as file:

        def begin(number: int, title: str) -> OnLine:
            step = f"{subject}, step {number} of {count}: {title}"
            update = Update(step, share=(number - 0.5) / count)
            progress(update)

            def on_line(line: str) -> None:
                file.write(f"{time.monotonic() - started:6.1f} {line}\n")
                if line.strip():
                    progress(update._replace(line=line))

            return on_line

        yield begin
