"""twinbench parse."""

import codecs
from typing import BinaryIO, Literal, get_args

import click

from twinbench.cli.output import json_option, show, show_json
from twinbench.errors import InputError
from twinbench.text import columns

Tool = Literal["wrk", "dnsperf", "fio", "iperf3"]

MAX_MEBIBYTES = 16


@click.command()
@click.argument("tool", type=click.Choice(get_args(Tool), case_sensitive=False))
@click.argument("file", type=click.File("rb"))
@json_option
def parse(tool: Tool, file: BinaryIO, as_json: bool) -> None:
    """Read a load generator's saved output (- for stdin), and say whether the trial is valid.

    Save fio's with --output-format=json and iperf3's with -J. The exit status is 0 whenever the
    file could be read, also for an invalid trial.
    """
    from twinbench.workloads.parsers import PARSERS

    parsed = PARSERS[tool](_read_text(file))
    if as_json:
        metrics = {name: each.model_dump() for name, each in parsed.metrics.items()}
        show_json(valid=parsed.problem is None, problem=parsed.problem, metrics=metrics)
        return
    show(f"Invalid trial: {parsed.problem}" if parsed.problem else "Valid trial")
    if rows := [[name, _figure(each.value), each.unit] for name, each in parsed.metrics.items()]:
        show(f"\n{columns(rows, right=[1])}")


def _read_text(file: BinaryIO) -> str:
    limit = MAX_MEBIBYTES << 20
    try:
        content = file.read(limit + 1)
    except OSError as error:
        raise InputError(
            f"{file.name} cannot be read: {error.strerror}.", "Give the tool's saved output."
        ) from error
    if len(content) > limit:
        raise InputError(
            f"{file.name} is over {MAX_MEBIBYTES} MiB.",
            "Give the output of one run, without its reports for each interval.",
        )
    text = content.decode(_encoding(content), errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _encoding(content: bytes) -> str:
    """PowerShell's redirection writes UTF-16."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" in content[:2]:  # every tool starts with ASCII, which shows the byte order
        return "utf-16-le" if content[0] else "utf-16-be"
    return "utf-8-sig"


def _figure(value: float) -> str:
    return f"{value:,.6f}".rstrip("0").rstrip(".")


COMMANDS: tuple[click.Command, ...] = (parse,)
