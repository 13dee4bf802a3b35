"""Bisections' files. Each is written by the process that owns it."""

import contextlib
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from twinbench import paths
from twinbench.errors import InputError, StoreError
from twinbench.files import write_durably
from twinbench.model.bisection import Bisection
from twinbench.store.ownership import is_owned


def bisection_file(name: str) -> Path:
    return paths.home() / "bisections" / f"{name}.json"


def read_bisection(path: Path) -> Bisection:
    """One that says it is going on, and that no process owns, was interrupted."""
    live, hint = (
        is_owned(path),
        "Restore it from a copy, or move it away. Its runs are not affected.",
    )
    try:
        with StoreError.explaining(f"Cannot read {path}", hint):
            found = _parse(path.read_bytes())
    except ValidationError as error:
        raise StoreError(f"{path} is damaged, or from a newer twinbench.", hint) from error
    return found.changed(state="interrupted") if found.state == "running" and not live else found


@lru_cache(maxsize=1)
def _parse(content: bytes) -> Bisection:
    """A viewer reads the same thousands of commits again and again."""
    return Bisection.model_validate_json(content)


def save_bisection(bisection: Bisection) -> None:
    """It is private, since it holds a plan."""
    path, hint = bisection_file(bisection.id), "Make room there, then give the same command again."
    with StoreError.explaining(f"Cannot write {path}", hint):
        write_durably(path, bisection.model_dump_json(), private=True)


def list_bisections() -> list[Bisection]:
    """The readable ones, newest first."""
    found = []
    for path in bisection_file("any").parent.glob("*.json"):
        with contextlib.suppress(StoreError):
            found.append(read_bisection(path))
    return sorted(found, key=lambda each: each.created, reverse=True)


def find_bisection(name: str) -> Path:
    """From an id, the start of one, or `last`."""
    if name.isalnum() and bisection_file(name).exists():
        return bisection_file(name)
    known = [each.id for each in list_bisections()]
    found = known[:1] if name == "last" else [each for each in known if each.startswith(name)]
    if len(found) != 1:
        hint = f"There are: {', '.join(known)}." if known else "Start one: twinbench bisect PLAN"
        raise InputError(f"'{name}' does not name one bisection.", hint)
    return bisection_file(found[0])
