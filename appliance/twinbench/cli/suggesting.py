"""click's "Did you mean", held to our rule: left alone, it answers --no-redact with --redact."""

import contextlib
from collections.abc import Iterator
from typing import Any

import click

from twinbench.text import nearest


class CarefulGroup(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _only_near_suggestions():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _only_near_suggestions():  # every subcommand's arguments are parsed in here
            return super().invoke(ctx)


@contextlib.contextmanager
def _only_near_suggestions() -> Iterator[None]:
    try:
        yield
    except click.UsageError as error:
        if offered := getattr(error, "possibilities", None):
            typed = getattr(error, "option_name", None) or getattr(error, "command_name", "")
            meant = nearest(typed.lstrip("-"), (each.lstrip("-") for each in offered))
            offered[:] = [each for each in offered if each.lstrip("-") == meant]
        raise
