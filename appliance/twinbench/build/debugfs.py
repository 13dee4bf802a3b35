"""Changing a file system in a file, without mounting it."""

from collections.abc import Iterable
from pathlib import Path

from twinbench.errors import BuildError
from twinbench.process import run_program

_LONGEST = 1000  # letters, so that a line is never more than debugfs reads at once


def quote(name: str) -> str:
    if len(name) > _LONGEST or not name.replace("\t", " ").isprintable():
        raise BuildError(
            f"The name {name[:200]!r} cannot be written to a disk.", "Rename the file."
        )
    return '"' + name.replace('"', '""') + '"'


def edit_file_system(name: str, commands: Iterable[str], work: Path) -> None:
    """debugfs ends well whatever happened, so its complaints are read, and e2fsck has a look."""
    (work / "commands").write_text("\n".join([*commands, ""]))
    edit = ["sh", "-c", 'exec debugfs -w -f commands "$0" > /dev/null', name]
    _version, *complaints = run_program(edit, cwd=work).splitlines()
    if complaints:
        hint = "If it is full, ask for fewer packages, or put them in a container."
        raise BuildError(f"A disk for the guests cannot be written: {complaints[0]}", hint)
    run_program(["e2fsck", "-fn", name], cwd=work)
