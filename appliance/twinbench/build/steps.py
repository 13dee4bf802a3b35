"""A build's numbered steps, told to whoever watches and kept in a log."""

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from twinbench.errors import BuildError
from twinbench.process import ProgramError
from twinbench.progress import Progress, Update

OnLine = Callable[[str], None]
Begin = Callable[[int, str], OnLine]
"""Given a step's number and title, returns what takes the lines of its output."""


@contextlib.contextmanager
def logged_steps(subject: str, count: int, log: Path, progress: Progress) -> Iterator[Begin]:
    """A failure inside names its step and the log."""
    started, step = time.monotonic(), subject
    with log.open("w", buffering=1) as file:

        def keep(line: str) -> None:
            file.write(f"{time.monotonic() - started:6.1f} {line}\n")

        def begin(number: int, title: str) -> OnLine:
            nonlocal step
            step = f"{subject}, step {number} of {count}: {title}"
            update = Update(step, share=(number - 0.5) / count)
            keep(f"== {step}")
            progress(update)

            def on_line(line: str) -> None:
                keep(line)
                if line.strip():
                    progress(update._replace(line=line))

            return on_line

        try:
            yield begin
        except (BuildError, ProgramError) as error:
            keep(f"== {error.message}")  # it may hold more than the lines, such as a console
            message = f"{error.message.rstrip()}\nThe whole log is {log}"
            raise BuildError(message, error.hint, step) from error
