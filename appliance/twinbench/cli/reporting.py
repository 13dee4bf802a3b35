"""twinbench report."""

from pathlib import Path

import click

from twinbench.cli.options import gate_option
from twinbench.cli.output import json_option, note
from twinbench.errors import InputError
from twinbench.report.formats import FORMATS, render


@click.command()
@click.argument("names", metavar="RUN...", nargs=-1, required=True)
@click.option("--format", "kind", type=click.Choice(FORMATS, case_sensitive=False), default="text")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write here.")
@gate_option
@json_option
def report(
    names: tuple[str, ...], kind: str, output: Path | None, limit: float | None, as_json: bool
) -> None:
    """Show the result of runs, finished or not.

    RUN is an id, a unique prefix of one, `last`, or a run's file.
    """
    from twinbench.cli.ending import apply_gate
    from twinbench.report.result import read_result
    from twinbench.store.catalog import find_run
    from twinbench.store.reader import Run

    results = []
    for name in names:
        with Run(find_run(name)) as run:
            results.append(read_result(run))
    text = render("json" if as_json else kind, results)
    if output is None:
        click.echo(text)
    elif output.exists() and any(output.samefile(result.file) for result in results):
        raise InputError(f"{output} is the run's own file.", "Write the report somewhere else.")
    else:
        try:
            output.write_text(f"{text}\n", encoding="utf-8")
        except OSError as error:
            raise InputError(
                f"Cannot write {output}: {error.strerror}.", "Choose another."
            ) from error
        note(f"Wrote {output}")
    apply_gate(results, limit)


COMMANDS: tuple[click.Command, ...] = (report,)
