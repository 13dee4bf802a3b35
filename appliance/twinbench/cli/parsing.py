"""twinbench parse."""

from typing import BinaryIO, get_args

import click

from twinbench.cli.output import json_option, show, show_json
from twinbench.decoding import read_saved_output
from twinbench.errors import InputError
from twinbench.text import columns
from twinbench.workloads.parsers.names import Tool

MAX_MEBIBYTES = 16


@click.command()
@click.argument("tool", type=click.Choice(get_args(Tool), case_sensitive=False), metavar="TOOL")
@click.argument("file", type=click.File("rb"))
@click.option(
    "--pattern",
    "patterns",
    multiple=True,
    metavar="NAME=PATTERN",
    help="For regex: a metric, and a pattern with ( ) around its number. Repeatable.",
)
@click.option(
    "--path",
    "paths",
    multiple=True,
    metavar="NAME=PATH",
    help="For json: a metric, and its place, such as results[0].rate. Repeatable.",
)
@json_option
def parse(
    tool: Tool, file: BinaryIO, patterns: tuple[str, ...], paths: tuple[str, ...], as_json: bool
) -> None:
    """Read a tool's saved output (- for stdin), and say whether the trial is valid.

    TOOL is wrk, dnsperf, fio, iperf3, pgbench, sysbench, redis-benchmark or valkey-benchmark. For
    any other, it is regex with --pattern, or json with --path.

    Save fio's with --output-format=json and iperf3's with -J. The exit status is 0 whenever the
    file could be read, also for an invalid trial.
    """
    from twinbench.workloads.parsers.registry import GENERAL, TOOLS

    locators = _locators(tool, {"regex": patterns, "json": paths})
    hint = "Give the output of one run, without its reports for each interval."
    text = read_saved_output(file, MAX_MEBIBYTES, hint)
    parsed = GENERAL[tool](text, locators) if tool in GENERAL else TOOLS[tool](text)
    if as_json:
        metrics = {name: each._asdict() for name, each in parsed.metrics.items()}
        show_json(valid=parsed.problem is None, problem=parsed.problem, metrics=metrics)
        return
    show(f"Invalid trial: {parsed.problem}" if parsed.problem else "Valid trial")
    if rows := [[name, _figure(each.value), each.unit] for name, each in parsed.metrics.items()]:
        show(f"\n{columns(rows, right=[1])}")


def _locators(tool: Tool, given: dict[str, tuple[str, ...]]) -> dict[str, str]:
    """Each NAME=VALUE is checked as the metric of a workload would be."""
    from twinbench.plan.schema import validate
    from twinbench.workloads.definition import LOCATORS, Metric
    from twinbench.workloads.parsers.parsed import excerpt

    locators: dict[str, str] = {}
    for parser, key in LOCATORS.items():
        form = f"--{key} NAME={key.upper()}"
        if parser == tool and not given[parser]:
            raise InputError(
                f"The {tool} parser has nothing to look for.", f"Add {form} for each metric."
            )
        if parser != tool and given[parser]:
            raise InputError(
                f"The {tool} parser reads no {key}.",
                f"Use `twinbench parse {parser}`, or leave --{key} out.",
            )
        for option in given[parser]:
            name, equals, value = option.partition("=")
            if not equals or name in locators:
                raise InputError(f"Each --{key} needs a name of its own.", f"Write {form}.")
            validate(Metric, {"name": name, key: value}, f"--{key} {excerpt(option)}")
            locators[name] = value
    return locators


def _figure(value: float) -> str:
    return f"{value:,.6f}".rstrip("0").rstrip(".")
