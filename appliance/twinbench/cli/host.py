"""twinbench doctor and twinbench mitigations."""

import dataclasses
import sys
from textwrap import TextWrapper
from typing import BinaryIO

import click

from twinbench.cli.options import host_option
from twinbench.cli.output import json_option, show, show_json
from twinbench.decoding import read_saved_output
from twinbench.errors import InputError
from twinbench.text import columns

_LISTING_MEBIBYTES = 1


@click.command()
@host_option("The libvirt to examine.", "For several, give them to `twinbench check`.")
@json_option
def doctor(uri: str | None, as_json: bool) -> None:
    """Can this host measure, how noisy is it, and what should be fixed?"""
    from twinbench.service.doctor.checks import examine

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
