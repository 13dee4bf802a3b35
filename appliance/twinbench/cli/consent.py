"""Asking whether someone's machine may be rebooted."""

import sys
from collections.abc import Callable
from typing import TypeVar

import click

from twinbench.cli.output import note
from twinbench.errors import ConsentError

Started = TypeVar("Started")


def with_consent(start: Callable[[bool], Started], allowed: bool) -> Started:
    """`start` is told whether reboots are allowed. Only a person at a terminal is asked."""
    try:
        return start(allowed)
    except ConsentError as refusal:
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            raise
        note(f"{refusal.message} Whatever else runs there is interrupted.")
        if not click.confirm(f"Reboot {refusal.machines}?", err=True):
            raise
    return start(True)
