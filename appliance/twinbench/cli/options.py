"""Options that several commands share."""

from collections.abc import Callable
from typing import TypeVar

import click

from twinbench.cli.completion import complete_workload
from twinbench.cli.output import json_option
from twinbench.errors import InputError
from twinbench.plan.units import MAX_ROUNDS, parse_duration, parse_percent

Function = TypeVar("Function", bound=Callable[..., object])

ROUNDS = click.IntRange(1, MAX_ROUNDS)


def _read_with(parse: Callable[[str], float]) -> Callable[..., float | None]:
    def read(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
        try:
            return None if text is None else parse(text)
        except InputError as error:
            raise click.BadParameter(f"{error.message}. {error.hint}") from error

    return read


def percent_option(*names: str, help: str) -> Callable[[Function], Function]:
    return click.option(*names, metavar="PERCENT", callback=_read_with(parse_percent), help=help)


def _read_addresses(
    _context: click.Context, _option: click.Parameter, uris: tuple[str, ...]
) -> tuple[str, ...]:
    from twinbench.hypervisor.address import read_address

    return tuple(map(read_address, filter(None, uris)))


connect_option = click.option(
    "--connect",
    "uris",
    metavar="URI",
    multiple=True,
    callback=_read_addresses,
    help="The libvirt to use, such as qemu+ssh://HOST/system. "
    "run, compare, replay and check take several.",
)
gate_option = percent_option(
    "--fail-if-worse", "limit", help="Exit 3 if a whole interval is worse than this, such as 5%."
)
plain_option = click.option("--plain", is_flag=True, help="Print lines instead of the TUI.")
detach_option = click.option("--detach", is_flag=True, help="Return at once; the run goes on.")


def workload_options(function: Function) -> Function:
    """An option of click's takes one value, so the words after the first arrive as arguments."""
    first = click.option(
        "-w",
        "--workload",
        "workloads",
        multiple=True,
        required=True,
        metavar="NAME...",
        shell_complete=complete_workload,
    )
    more = click.argument("more_workloads", nargs=-1, metavar="", shell_complete=complete_workload)
    return first(more(function))


def name_workloads(*words: str) -> list[str]:
    return [name for word in words for name in word.split(",")]


def plan_options(function: Function) -> Function:
    """Those that decide what a run does."""
    for option in (
        connect_option,
        click.option(
            "--budget",
            "seconds",
            metavar="TIME",
            callback=_read_with(parse_duration),
            help="Fit trials and rounds to this deadline, such as 8h.",
        ),
        click.option(
            "--scale",
            type=click.Choice(["smoke", "standard", "full"], case_sensitive=False),
            help="Default: standard, or smoke under emulation.",
        ),
        click.option("--rounds", type=ROUNDS, metavar="N", help="Run exactly N rounds."),
    ):
        function = option(function)
    return function


def viewing_options(function: Function) -> Function:
    """Those that decide how a run is followed."""
    return detach_option(plain_option(gate_option(json_option(function))))
