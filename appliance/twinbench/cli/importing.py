"""twinbench import."""

from typing import Any

import click

from twinbench.analysis.gate import Gate
from twinbench.cli.options import gate_option, percent_option, tagging_option, typed_command
from twinbench.cli.output import json_option
from twinbench.report.formats import render
from twinbench.text import printable


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--control", metavar="ARM", help="Default: the first arm seen. A gate needs it.")
@click.option(
    "--compare", metavar="A:B", multiple=True, help="B against A, not all against the control."
)
@percent_option("--margin", help="The change that still counts as the same. Default: 3%.")
@click.option(
    "--better",
    type=click.Choice(["higher", "lower"], case_sensitive=False),
    help="For primary metrics whose direction the file does not give.",
)
@click.option("--judge", metavar="METRIC", multiple=True, help="Give this one a verdict too.")
@click.option("--title", help="For lists and reports.")
@click.option(
    "--decimal",
    type=click.Choice(["point", "comma"], case_sensitive=False),
    help="The CSV's decimal mark, where its numbers leave that open.",
)
@click.option("--param", metavar="COLUMN", multiple=True, help="Judge each of its values apart.")
@click.option("--ignore", metavar="COLUMN", multiple=True, help="Pool the rows that differ in it.")
@click.option("--by-file", is_flag=True, help="off-2.json or off/2.json is a boot of the arm off.")
@tagging_option
@gate_option
@json_option
def import_(
    files: tuple[str, ...],
    margin: float | None,
    title: str | None,
    decimal: str | None,
    param: tuple[str, ...],
    ignore: tuple[str, ...],
    by_file: bool,
    gate: Gate | None,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Judge trials measured elsewhere, and store them as a run.

    FILE (- for stdin) is a CSV with the columns round, arm, workload, metric and value, in which
    each round is a fresh boot. Or give one file for each boot: the JSON of hyperfine, Google
    Benchmark or pyperf, Phoronix's composite.xml, or the output of `go test -bench`. The limits
    are 128 MiB and 1,000,000 rows.

    \b
    twinbench import trials.csv --control before --fail-if-worse 5%
    twinbench import old.csv new.csv
    twinbench import --by-file off-*.json on-*.json
    """
    from twinbench.cli.ending import conclude
    from twinbench.importing.files import read_files
    from twinbench.importing.numbers import MARKS
    from twinbench.importing.plan import Choices, is_control_assumed
    from twinbench.importing.run import import_trials
    from twinbench.importing.trial_csv import Layout
    from twinbench.report.as_text import render_summary
    from twinbench.service.reports import ReportOptions, read_results, refuse_blind_gate

    if margin is not None and not 0 < margin < 1:
        raise click.BadParameter("It lies above 0% and below 100%.", param_hint="'--margin'")
    source = read_files(files, Layout(by_file, MARKS.get(decimal or ""), param, ignore))
    limit = gate.limit if gate else None
    choices = Choices(margin=margin, title=title and printable(title), limit=limit, **chosen)
    refuse_blind_gate(gate, is_control_assumed(source, choices))
    run_file = import_trials(source, choices, typed_command())
    [result] = read_results([run_file], ReportOptions(gate=gate))
    click.echo(render("json", [result]) if as_json else render_summary(result))
    conclude(result)
