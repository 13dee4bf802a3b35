"""twinbench doctor and twinbench mitigations."""

import dataclasses
import shlex
import sys
from pathlib import Path
from textwrap import TextWrapper
from typing import BinaryIO

import click

from twinbench.cli.options import host_option
from twinbench.cli.output import json_option, note, show, show_json
from twinbench.decoding import read_saved_output
from twinbench.errors import InputError
from twinbench.text import columns

_LISTING_MEBIBYTES = 1


@click.command()
@host_option(
    "The libvirt or the ssh:// machine to examine.", "For several, give them to `twinbench check`."
)
@click.option(
    "--save",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also describe the host in this file, for `check PLAN --host FILE`.",
)
@json_option
def doctor(uri: str | None, save: Path | None, as_json: bool) -> None:
    """Can this host measure, how noisy is it, and what should be fixed?"""
    from twinbench.service.doctor.checks import examine
    from twinbench.service.proposing import save_host

    findings = examine(uri)
    able = all(finding.level != "problem" for finding in findings)
    if as_json:
        show_json(can_measure=able, checks=[dataclasses.asdict(each) for each in findings])
    else:
        for finding in findings:
            head = f"{finding.level:<8} {finding.name:<15} "
            wrapper = TextWrapper(80 - len(head), break_on_hyphens=False, break_long_words=False)
            for text in filter(None, (finding.state, finding.advice)):
                for line in wrapper.wrap(text):
                    show(head + line)
                    head = " " * len(head)
        show("\nThis host can measure." if able else "\nFix the problems above before a run.")
    if save:
        save_host(uri, save)
        note(f"Saved. To plan for this host: twinbench check PLAN --host {shlex.quote(str(save))}")
    sys.exit(0 if able else 1)


@click.command()
@click.argument("file", type=click.File("rb"), required=False)
@json_option
def mitigations(file: BinaryIO | None, as_json: bool) -> None:
    """Show this host's mitigations, or those in a pasted sysfs or lscpu listing (- for stdin)."""
    from twinbench.host.facts import read_vulnerabilities
    from twinbench.mitigations.listing import read_listing
    from twinbench.mitigations.states import describe

    if file is None:
        lines = read_vulnerabilities()
        if not lines:
            raise InputError(
                "This kernel lists no CPU vulnerabilities, so their state is unknown.",
                "Linux lists them from 4.15 on, in /sys/devices/system/cpu/vulnerabilities.",
            )
    else:
        text = read_saved_output(file, _LISTING_MEBIBYTES, "Give only the listing itself.")
        lines = read_listing(text)
    found = describe(lines)
    if as_json:
        show_json(mitigations={name: each.model_dump() for name, each in found.items()})
    else:
        rows = [[name, each.state, each.text] for name, each in found.items()]
        show(columns([["vulnerability", "state", "the kernel says"], *rows]))
