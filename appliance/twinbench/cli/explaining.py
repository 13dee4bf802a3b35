"""twinbench explain."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from twinbench.cli.consent import with_consent
from twinbench.cli.options import (
    ROUNDS,
    detach_option,
    plain_option,
    reboot_option,
    typed_command,
    workload_filter,
)
from twinbench.cli.output import json_option, note, note_going_on
from twinbench.cli.steering import run_argument
from twinbench.errors import InputError, TwinbenchError
from twinbench.text import printable

if TYPE_CHECKING:
    from twinbench.analysis.result import Result

_WHICH = (
    "Only comparisons that surely moved are profiled, unless you give --all or -w. Arms that "
    "differ in SMT, system-index and log-mixed never are."
)


@click.command()
@run_argument
@workload_filter("Profile this one, whether or not it moved.")
@click.option("--all", "everything", is_flag=True, help="Profile every point and comparison.")
@click.option("--rounds", type=ROUNDS, metavar="N", help="Boot each arm N more times. Default: 8.")
@click.option(
    "--folded",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write folded stacks there, for other flame graph tools.",
)
@reboot_option
@detach_option
@plain_option
@json_option
def explain(
    name: str,
    workloads: list[str],
    everything: bool,
    rounds: int | None,
    folded: Path | None,
    allow_reboot: bool,
    **viewing: bool,
) -> None:
    """Find where the CPU time went, in the comparisons of a run that moved.

    It boots the arms again under a profiler, in a run of its own that counts for no verdict.
    From then on, RUN's reports say why. Given again, it goes on where it was, or shows the answer.
    """
    from twinbench.cli.ending import refuse_unfinished
    from twinbench.cli.following import Viewing, watch_to_the_end
    from twinbench.report.as_text import render_why
    from twinbench.report.formats import render
    from twinbench.service.explaining import ExplainOptions, start_explaining
    from twinbench.service.group import blame_hosts
    from twinbench.service.reports import read_results
    from twinbench.store.catalog import find_explained_runs
    from twinbench.store.summary import summarise

    shown, run_files = Viewing(gate=None, **viewing), find_explained_runs(name)

    def start(run_file: Path, allowed: bool) -> Path | None:
        options = ExplainOptions(workloads, everything, rounds, allowed)
        return start_explaining(run_file, options, typed_command())

    due, errors = [], {}
    for run_file in run_files:
        try:
            file = with_consent(partial(start, run_file), allow_reboot)
        except TwinbenchError as error:
            errors[summarise(run_file).host or ""] = error
            continue
        if file is None:
            note(f"Run {run_file.stem} has nothing to profile. {_WHICH}")
        elif summarise(file).state != "finished":
            due.append(file)
    if len(errors) == len(run_files):
        raise blame_hosts(errors, len(run_files))
    profiles = watch_to_the_end(due, shown, started_here=True)
    results = read_results(run_files)
    if shown.as_json:
        click.echo(render("json", results))
    for result in (each for each in results if each.why and not shown.as_json):
        click.echo(
            printable(f"On {result.spec.host_name}:\n") * bool(results[1:]) + render_why(result)
        )
    if folded:
        _save_stacks(results, folded)
    for profile in profiles:
        note_going_on(profile.spec.id) if profile.live else refuse_unfinished(profile)
    if errors:
        raise blame_hosts(errors, len(run_files))


def _save_stacks(results: list[Result], folder: Path) -> None:
    from twinbench.files import write_durably
    from twinbench.report.why import fold_stacks

    with InputError.explaining(f"Cannot write to {folder}", "Choose another folder."):
        for name, text in (each for result in results for each in fold_stacks(result).items()):
            folder.mkdir(parents=True, exist_ok=True)
            write_durably(folder / name, text)
            note(f"Wrote {folder / name}")
