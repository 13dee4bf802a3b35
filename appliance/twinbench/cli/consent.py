"""Asking whether someone's machine may be rebooted."""

from collections.abc import Callable
from typing import TypeVar

import click

from twinbench.cli.output import note
from twinbench.errors import ConsentError
from twinbench.terminal import can_ask

Started = TypeVar("Started")


def with_consent(start: Callable[[bool], Started], allowed: bool) -> Started:
    """`start` is told whether reboots are allowed. Only a person at a terminal is asked."""
    try:
        return start(allowed)
    except ConsentError as refusal:
        if not can_ask():
            raise
        note(f"{refusal.message} Whatever else runs there is interrupted.")
        if not click.confirm(f"Reboot {refusal.machines}?", err=True):
            raise
    return start(True)
