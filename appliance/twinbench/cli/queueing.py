"""twinbench queue."""

import click

from twinbench.cli.options import host_option
from twinbench.cli.output import json_option, note, show, show_json
from twinbench.text import columns


@click.command()
@host_option("The queue of that libvirt's host.", "Run it once for each.")
@json_option
def queue(uri: str | None, as_json: bool) -> None:
    """Show who has the host, who waits for it, and for about how long."""
    from twinbench.plan.units import format_duration
    from twinbench.service.queue import list_queue

    entries = list_queue(uri, note)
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
