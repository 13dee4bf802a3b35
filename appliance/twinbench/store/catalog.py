"""The runs on this machine, and the names that they go by."""

import os
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from twinbench import paths
from twinbench.errors import InputError, StoreError
from twinbench.store.reader import Run
from twinbench.store.records import State

_SUFFIX = ".db"


@dataclass(frozen=True)
class Summary:
    run: str
    file: Path
    created: str
    title: str = ""
    state: State | None = None  # None if the file cannot be read
    rounds: int = 0
    emulated: bool | None = None
    problem: str | None = None
    waiting: bool = False  # running, but queued behind another run


def new_run_file() -> Path:
    return paths.home() / "runs" / f"{secrets.token_hex(4)}{_SUFFIX}"


def list_runs() -> list[Summary]:
    """Newest first. A damaged file is listed with its problem."""
    return sorted(map(summarise, run_files()), key=lambda run: run.created, reverse=True)


def find_run(name: str) -> Path:
    """From an id, a unique prefix of one, `last`, or a file's path."""
    if name == "last":
        if runs := list_runs():
            return runs[0].file
        raise InputError("There are no runs yet.", "Start one: twinbench run pti")
    matches = [path for path in run_files() if name and path.stem.startswith(name)]
    matches = [path for path in matches if path.stem == name] or matches
    if os.path.isfile(name):  # noqa: PTH113 (Path.is_file raises for an overlong name)
        return Path(name).absolute()
    if len(matches) == 1:
        return matches[0]
    if matches:
        names = ", ".join(path.stem for path in matches)
        raise InputError(f"'{name}' could be any of: {names}.", "Give more of the id.")
    raise InputError(f"There is no run or file '{name}'.", "List runs with `twinbench runs`.")


def run_files() -> list[Path]:
    return sorted((paths.home() / "runs").glob(f"*{_SUFFIX}"))


def summarise(path: Path) -> Summary:
    try:
        with Run(path) as run:
            status = run.status()
            return Summary(
                path.stem,
                path,
                run.spec.created,
                run.spec.plan.title,
                status.state,
                len(run.round_seconds()),
                run.spec.emulated,
                waiting=status.waiting,
            )
    except StoreError as error:
        changed = datetime.fromtimestamp(path.lstat().st_mtime, UTC).isoformat()
        return Summary(path.stem, path, changed, problem=error.message)
