"""twinbench report."""

from dataclasses import replace
from pathlib import Path

import click

from twinbench.analysis.gate import Gate
from twinbench.cli.completion import complete_run
from twinbench.cli.options import gate_option, percent_option
from twinbench.cli.output import json_option, note
from twinbench.errors import InputError
from twinbench.report.formats import FORMATS, format_for, render


@click.command()
@click.argument("names", metavar="RUN...", nargs=-1, required=True, shell_complete=complete_run)
@click.option(
    "--format",
    "kind",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="Default: by the name after -o, or else text.",
)
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write here.")
@click.option("--force", is_flag=True, help="Let -o replace a file that is not an earlier report.")
@click.option(
    "--fleet",
    "hosts",
    multiple=True,
    metavar="[NAME=]N[@COST]",
    help="Give capacity for N hosts, at COST for each. For one total over a mix, name each "
    "part's workload or point, with commas between parts or by repeating the option.",
)
@percent_option("--utilisation", "--utilization", "today", help="The fleet's today, such as 60%.")
@percent_option(
    "--target-utilisation", "--target-utilization", "target", help="Default: the same as today."
)
@click.option("--redact", is_flag=True, help="Hide the host's name, folders, env and setup.")
@gate_option
@json_option
def report(
    names: tuple[str, ...],
    kind: str | None,
    output: Path | None,
    force: bool,
    hosts: tuple[str, ...],
    today: float | None,
    target: float | None,
    redact: bool,
    gate: Gate | None,
    as_json: bool,
) -> None:
    """Show the result of runs, finished or not. Several appear side by side.

    RUN is an id, a unique prefix of one, `last`, or a run's file.

    \b
    twinbench report last -o report.html
    twinbench report last --fleet 40 --utilisation 60% --target-utilisation 70%
    twinbench report last --fleet 'bind=40@$9k, postgres mode=read-only=12@$15k'
    """
    from twinbench.analysis.capacity.fleet_text import read_fleet
    from twinbench.cli.ending import apply_gate
    from twinbench.service.reports import ReportOptions, read_results
    from twinbench.store.catalog import find_runs, refuse_missing_hosts

    kind = _choose_format(kind, output, as_json)
    if not hosts and (today, target) != (None, None):
        raise InputError("A utilisation needs a fleet.", "Give its size too, as in --fleet 40.")
    fleet = replace(read_fleet(*hosts), utilisation=today, target=target) if hosts else None
    options = ReportOptions(fleet, gate, redact)
    results = read_results((file for name in names for file in find_runs(name)), options)
    text = render(kind, results)
    if output is None or output == Path("-"):
        # These say that they are UTF-8, whatever the terminal is.
        click.echo(text.encode() if kind in ("html", "junit") else text)
    else:
        save_report(text, output, force)
    apply_gate(results)
    # Not where single hosts were named.
    refuse_missing_hosts(
        [file for name in names if (file := find_runs(name)[0]).stem != Path(name).stem]
    )


def _choose_format(kind: str | None, output: Path | None, as_json: bool) -> str:
    usual = "json" if as_json else "text"
    chosen = kind or format_for(output.suffix if output else "", usual)
    if as_json and chosen != "json":
        other = f"--format {kind}" if kind else f"-o {output}"
        raise click.UsageError(f"--json asks for JSON, and {other} for {chosen}. Leave out one.")
    return chosen


def save_report(text: str, output: Path, force: bool) -> None:
    from twinbench.files import write_durably
    from twinbench.report.target import refuse_target

    with InputError.explaining(f"Cannot write {output}", "Choose another."):
        refuse_target(output, force)
        write_durably(output, f"{text}\n")
    note(f"Wrote {output}")
