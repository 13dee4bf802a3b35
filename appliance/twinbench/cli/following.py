"""Following a run to its end on all its hosts, in the TUI or in plain lines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from twinbench.analysis.gate import Gate
from twinbench.analysis.result import Result
from twinbench.cli.ending import conclude
from twinbench.cli.output import note, note_going_on
from twinbench.cli.plain import follow_in_lines
from twinbench.errors import TwinbenchError
from twinbench.model.requests import Order, RunOptions
from twinbench.model.status import LIVE_STATES
from twinbench.report.as_text import render_summary
from twinbench.report.formats import render
from twinbench.service.group import blame_hosts, name_group, open_runs
from twinbench.service.steering import tell_if_live, wait_for_runner
from twinbench.store.reader import Run
from twinbench.store.results import read_result
from twinbench_tui.terminal.fitness import can_draw


@dataclass(frozen=True)
class Viewing:
    detach: bool
    plain: bool
    gate: Gate | None
    as_json: bool

    def __post_init__(self) -> None:
        if self.detach and self.gate:
            raise click.UsageError(
                f"{self.gate.option} needs the result, and --detach does not wait for it. "
                "Give it to `twinbench attach` or `twinbench report` instead."
            )

    @property
    def limit(self) -> float | None:
        return self.gate.limit if self.gate else None


def split_options(options: Mapping[str, Any]) -> tuple[RunOptions, Viewing]:
    viewing = Viewing(*(options[key] for key in ("detach", "plain", "gate", "as_json")))
    asked = {key: options[key] for key in RunOptions._fields if key in options}
    return RunOptions(**asked, limit=viewing.limit), viewing


def follow(
    run_files: Sequence[Path],
    viewing: Viewing,
    started_here: bool,
    refusals: Mapping[str, TwinbenchError] | None = None,
) -> None:
    """Ends as its results say, or with the `refusals` of hosts that did not take an order."""
    results = watch_to_the_end(run_files, viewing, started_here)
    live, errors = any(result.live for result in results), {}
    if viewing.as_json:
        click.echo(render("json", results))
    elif not live and (results[1:] or not results[0].status.failure):
        click.echo(render("text", results) if results[1:] else render_summary(results[0]))
    if live:
        note_going_on(name_group([result.spec for result in results]))
    for result in (each for each in results if each.live or not live):
        try:
            conclude(result)
        except TwinbenchError as error:
            errors[result.spec.host_name] = error
    if errors := {**errors, **(refusals or {})}:
        raise blame_hosts(errors, len(results))


def watch_to_the_end(
    run_files: Sequence[Path], viewing: Viewing, started_here: bool
) -> list[Result]:
    """Or until the operator leaves."""
    with open_runs(run_files) as runs:
        for run in runs:
            # So that it does not stop while the gate is undecided.
            if viewing.limit not in (None, run.status().limit) and run.is_live():
                tell_if_live(run.path, Order("gate", limit=viewing.limit))
        if runs and not viewing.detach:
            _watch(runs, viewing, started_here)
        for run in runs:
            if run.status().state not in LIVE_STATES:
                wait_for_runner(run.path)
        return [replace(read_result(run), gate=viewing.gate) for run in runs]


def _watch(runs: Sequence[Run], viewing: Viewing, started_here: bool) -> None:
    """In plain lines, Ctrl+C interrupts a run that this command started, and leaves any other."""
    if not (viewing.plain or viewing.as_json) and can_draw():
        from twinbench_tui.app import watch

        watch([run.path for run in runs], leave_when_done=started_here)
        return
    try:
        follow_in_lines(runs)
    except KeyboardInterrupt:
        if started_here:
            where = " on every host" * (len(runs) > 1)
            note(f"Interrupting the run{where}; its complete rounds are kept.")
            for run in runs:
                tell_if_live(run.path, Order("interrupt"))
            for run in runs:
                wait_for_runner(run.path)
