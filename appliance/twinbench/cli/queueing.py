"""twinbench queue."""

import contextlib
import pwd
from typing import Any

import click

from twinbench.cli.output import json_option, note, show, show_json
from twinbench.errors import HostError
from twinbench.text import columns


@click.command()
@click.option("--connect", "uri", metavar="URI", help="The queue of that libvirt's host.")
@json_option
def queue(uri: str | None, as_json: bool) -> None:
    """Show who has the host, who waits for it, and for about how long."""
    from twinbench.machines.address import read_address
    from twinbench.machines.libvirt.connection import default_uri
    from twinbench.plan.units import format_duration

    entries = _list_entries(read_address(uri or default_uri()))
    if as_json:
        show_json(queue=entries)
        return

    def about(seconds: float | None) -> str:
        return "unknown" if seconds is None else f"about {format_duration(max(round(seconds), 1))}"

    rows = [
        [
            each["run"] or each["kind"],
            each["user"] or "elsewhere",
            each["state"],
            about(each["waits_seconds"]) if each["state"] == "waiting" else "",
            about(each["takes_seconds"]),
            each["title"] or "",
        ]
        for each in entries
    ]
    heading = ["run", "user", "state", "waits", "takes", "title"]
    show(columns([heading, *rows]) if rows else "Nothing is running or waiting on this host.")


def _list_entries(uri: str) -> list[dict[str, Any]]:
    from twinbench.machines.local_queue import name_queue, read_queue
    from twinbench.store.catalog import list_runs

    here, on_host = read_queue(name_queue(uri)), _list_runs_on_host(uri)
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
                "run": what or None if is_run else None,
                "user": place and _name_user(place.user),
                "state": "paused" if summary and summary.state == "paused" else state,
                "waits_seconds": None if None in ahead else sum(ahead),
                "takes_seconds": place and place.seconds_left,
                "title": summary and summary.title,
            }
        )
    return entries


def _list_runs_on_host(uri: str) -> list[str]:
    from twinbench.machines.libvirt.connection import connect
    from twinbench.machines.libvirt.host_queue import list_places
    from twinbench.machines.libvirt.resources import run_of
    from twinbench.machines.libvirt.volumes import Pool, pool_folder

    try:
        with connect(uri) as connection:
            places = list_places(Pool(connection, pool_folder(uri)))
    except HostError as error:
        note(f"Runs from other machines are not shown. {error.message}")
        return []
    return [run_of(name) or name for _, name in places]


def _name_user(number: int | None) -> str:
    with contextlib.suppress(KeyError):
        return "unknown" if number is None else pwd.getpwuid(number).pw_name
    return str(number)


COMMANDS: tuple[click.Command, ...] = (queue,)
