"""Options that several commands share."""

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import click

from twinbench.analysis.gate import Gate
from twinbench.cli.completion import complete_workload
from twinbench.cli.output import json_option
from twinbench.errors import InputError
from twinbench.plan.tags import read_tags
from twinbench.plan.units import MAX_ROUNDS, parse_duration, parse_percent
from twinbench.text import printable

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


def _read_addresses(_context: object, _option: object, uris: tuple[str, ...]) -> tuple[str, ...]:
    from twinbench.service.addresses import read_address

    return tuple(map(read_address, filter(None, uris)))


def _read_driver(_context: object, _option: object, uri: str | None) -> str | None:
    from twinbench.service.addresses import read_driver

    return read_driver(uri) if uri else None


def _read_link(_context: object, _option: object, link: str | None) -> str | None:
    from twinbench.service.addresses import read_link

    return read_link(link) if link else None


def host_option(help: str, if_several: str) -> Callable[[Function], Function]:
    """For a command that takes one host, as `uri`."""

    def read(context: click.Context, option: click.Parameter, uris: tuple[str, ...]) -> str | None:
        if len(given := _read_addresses(context, option, uris)) > 1:
            raise InputError(f"{context.info_name} takes one host at a time.", if_several)
        return next(iter(given), None)

    return click.option("--connect", "uri", metavar="URI", multiple=True, callback=read, help=help)


def tag_option(help: str) -> Callable[[Function], Function]:
    def read(_context: object, _option: object, typed: tuple[str, ...]) -> tuple[str, ...]:
        try:
            return read_tags(typed)
        except InputError as error:
            raise click.BadParameter(f"{error.message}. {error.hint}") from error

    return click.option("--tag", "tags", metavar="TAG", multiple=True, callback=read, help=help)


tagging_option = tag_option("Find the run by this word later, as `history --tag` does.")
plain_option = click.option("--plain", is_flag=True, help="Print lines instead of the TUI.")
reboot_option = click.option(
    "--allow-reboot", is_flag=True, help="ssh:// machines may be rebooted. Otherwise it asks."
)
detach_option = click.option("--detach", is_flag=True, help="Return at once; the run goes on.")


def gate_option(function: Function) -> Function:
    """Either of two options, which arrive as `gate`."""

    @functools.wraps(function)
    def with_gate(fail_if_worse: float | None, pass_within: float | None, **others: Any) -> object:
        if fail_if_worse is not None and pass_within is not None:
            raise click.UsageError(
                "Give --fail-if-worse or --pass-within. The second fails all that the first does."
            )
        limit = fail_if_worse if pass_within is None else pass_within
        return function(
            **others, gate=None if limit is None else Gate(limit, pass_within is not None)
        )

    lenient = percent_option(
        "--fail-if-worse", help="Exit 3 if an arm fails, or is surely worse than this, such as 5%."
    )
    strict = percent_option(
        "--pass-within", help="The same, and exit 4 unless all is surely within this."
    )
    return cast(Function, lenient(strict(with_gate)))


def workload_options(function: Function) -> Function:
    """An option of click's takes one value, so the words after the first arrive as arguments."""

    @functools.wraps(function)
    def with_names(first: tuple[str, ...], more: tuple[str, ...], **others: Any) -> object:
        from twinbench.service.chosen import split_names

        return function(**others, workloads=list(split_names(*first, *more)))

    shared: dict[str, Any] = {"shell_complete": complete_workload}
    first = click.option(
        "-w", "--workload", "first", multiple=True, required=True, metavar="NAME...", **shared
    )
    return cast(Function, first(click.argument("more", nargs=-1, metavar="", **shared)(with_names)))


def workload_filter(help: str) -> Callable[[Function], Function]:
    """For a command that chooses among a run's workloads."""

    def read(_context: object, _option: object, typed: tuple[str, ...]) -> list[str]:
        return [name for word in typed for name in word.split(",")]

    shared: dict[str, Any] = {"shell_complete": complete_workload, "callback": read, "help": help}
    return click.option("-w", "--workload", "workloads", multiple=True, metavar="NAME", **shared)


def plan_options(function: Function) -> Function:
    """Those that decide what a run does."""
    function = place_options(function)
    for option in (
        click.option(
            "--budget",
            "seconds",
            metavar="TIME",
            callback=_read_with(parse_duration),
            help="Fit trials and rounds to this deadline, such as 8h.",
        ),
        click.option("--rounds", type=ROUNDS, metavar="N", help="Run exactly N rounds."),
    ):
        function = option(function)
    return function


def place_options(function: Function) -> Function:
    """Those of them that leave its length open."""
    for option in (
        tagging_option,
        click.option(
            "--link",
            metavar="bridge:NAME|card:NAME",
            callback=_read_link,
            help="With --driver: the host's bridge or network card by which guests reach it.",
        ),
        click.option(
            "--driver",
            metavar="ssh://HOST",
            callback=_read_driver,
            help="Put the load generator and the back ends on that machine.",
        ),
        reboot_option,
        click.option(
            "--connect",
            "uris",
            metavar="URI",
            multiple=True,
            callback=_read_addresses,
            help="Where to measure: in guests of a libvirt, such as qemu+ssh://HOST/system, or on "
            "the machine ssh://HOST itself. run, compare, replay and check take several.",
        ),
        click.option(
            "--scale",
            type=click.Choice(["smoke", "standard", "full"], case_sensitive=False),
            help="Default: standard, or smoke under emulation.",
        ),
    ):
        function = option(function)
    return function


def typed_command() -> list[str]:
    return ["twinbench", *map(printable, sys.argv[1:])]


def viewing_options(function: Function) -> Function:
    """Those that decide how a run is followed."""
    return detach_option(plain_option(gate_option(json_option(function))))
