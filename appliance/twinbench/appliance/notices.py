"""What the operator should hear of this boot. The consoles show these, and the stick keeps them."""

import contextlib
from collections.abc import Iterator

from twinbench.errors import TwinbenchError
from twinbench.host.appliance import THIS_BOOT, at
from twinbench.host.kernel_files import read_text
from twinbench.text import one_line


def add_notice(text: str) -> None:
    line = one_line(text)
    if line not in read_notices():
        with at(THIS_BOOT, "notices").open("a") as file:
            file.write(f"{line}\n")


def add_error(error: TwinbenchError, about: str = "") -> None:
    add_notice(f"{about}{error.message} {error.hint or ''}")


@contextlib.contextmanager
def noted() -> Iterator[None]:
    """For a step whose failure must not hold up those after it."""
    try:
        yield
    except TwinbenchError as error:
        add_error(error)
    except OSError as error:
        add_notice(f"Cannot use {error.filename}: {error.strerror}.")


def read_notices() -> list[str]:
    return (read_text(at(THIS_BOOT, "notices")) or "").splitlines()
