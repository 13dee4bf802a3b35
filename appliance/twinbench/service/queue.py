"""Who has a host, and who waits for it."""

import contextlib
import pwd
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from twinbench.errors import HostError
from twinbench.machines.local_queue import name_queue, read_queue
from twinbench.machines.registry import open_backend
from twinbench.store.catalog import list_runs, run_file_of
from twinbench.store.summary import summarise


class Place(NamedTuple):
    what: str  # a run's id, or a word such as "build"
    has_turn: bool
    seconds_left: float | None
    title: str  # empty unless it is a run of this user's


def list_places(uri: str) -> list[Place]:
    """Those taken from this machine. The host is not asked, so that no trial is disturbed."""
    return [
        Place(each.what, each.has_turn, each.seconds_left, _read_title(run_file_of(each.what)))
        for each in read_queue(name_queue(uri))
    ]


@lru_cache(64)
def _read_title(run_file: Path) -> str:
    return summarise(run_file).title if run_file.exists() else ""


def list_queue(uri: str | None, warn: Callable[[str], None]) -> list[dict[str, Any]]:
    backend = open_backend(uri)
    here, on_host = read_queue(name_queue(backend.uri)), []
    try:
        on_host = backend.list_queue()
    except HostError as error:
        warn(f"Runs from other machines are not shown. {error.message}")
    places = {place.what: place for place in here}
    # The host's own queue comes first: a run joins it once it has this machine's turn.
    order = [(run, places.get(run)) for run in on_host]
    order += [(place.what, place) for place in here if place.what not in on_host]
    own = {summary.run: summary for summary in list_runs()}
    entries: list[dict[str, Any]] = []
    for what, place in order:
        is_run, summary = what not in ("build", "clean", "probe"), own.get(what)
        if summary and summary.state not in ("running", "paused"):
            continue  # its place outlived a power cut, and the next run removes it
        ahead = [each["takes_seconds"] for each in entries]
        state = "waiting" if entries else "running"
        entries.append(
            {
                "kind": "run" if is_run else what,
                "run": what if is_run else None,
                "user": place and _name_user(place.user),
                "state": "paused" if summary and summary.state == "paused" else state,
                "waits_seconds": None if None in ahead else sum(ahead),
                "takes_seconds": place and place.seconds_left,
                "title": summary and summary.title,
            }
        )
    return entries


def _name_user(number: int) -> str:
    with contextlib.suppress(KeyError):
        return pwd.getpwuid(number).pw_name
    return str(number)
