"""twinbench parse."""

from typing import BinaryIO, Literal, get_args

import click

from twinbench.cli.output import json_option, show, show_json
from twinbench.cli.saved_output import read_saved_output
from twinbench.text import columns

Tool = Literal["wrk", "dnsperf", "fio", "iperf3"]

MAX_MEBIBYTES = 16


@click.command()
@click.argument("tool", type=click.Choice(get_args(Tool), case_sensitive=False))
@click.argument("file", type=click.File("rb"))
@json_option
def parse(tool: Tool, file: BinaryIO, as_json: bool) -> None:
    """Read a tool's saved output (- for stdin), and say whether the trial is valid.

    Save fio's with --output-format=json and iperf3's with -J. The exit status is 0 whenever the
    file could be read, also for an invalid trial.
    """
    from twinbench.workloads.parsers import PARSERS

    hint = "Give the output of one run, without its reports for each interval."
    parsed = PARSERS[tool](read_saved_output(file, MAX_MEBIBYTES, hint))
    if as_json:
        metrics = {name: each.model_dump() for name, each in parsed.metrics.items()}
        show_json(valid=parsed.problem is None, problem=parsed.problem, metrics=metrics)
        return
    show(f"Invalid trial: {parsed.problem}" if parsed.problem else "Valid trial")
    if rows := [[name, _figure(each.value), each.unit] for name, each in parsed.metrics.items()]:
        show(f"\n{columns(rows, right=[1])}")


def _figure(value: float) -> str:
    return f"{value:,.6f}".rstrip("0").rstrip(".")


COMMANDS: tuple[click.Command, ...] = (parse,)
