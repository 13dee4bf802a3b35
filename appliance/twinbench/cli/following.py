"""Following a run to its end, in the TUI or in plain lines."""

import contextlib
import time
from dataclasses import dataclass, replace
from pathlib import Path

import click

from twinbench.analysis.gate import Gate
from twinbench.cli.ending import conclude
from twinbench.cli.output import note, note_going_on
from twinbench.cli.plain import follow_in_lines
from twinbench.errors import TwinbenchError
from twinbench.execution.control import send_command
from twinbench.model.status import LIVE_STATES
from twinbench.report.as_text import render_summary
from twinbench.report.formats import render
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


def follow(run_file: Path, viewing: Viewing, started_here: bool) -> None:
    """In plain lines, Ctrl+C interrupts a run that this command started, and leaves any other."""
    with Run(run_file) as run:
        tell_limit(run, viewing)
        if viewing.detach:
            pass
        elif viewing.plain or viewing.as_json or not can_draw():
            try:
                follow_in_lines(run)
            except KeyboardInterrupt:
                if started_here:
                    _interrupt(run)
        else:
            from twinbench_tui.app import watch

            watch(run_file, leave_when_done=started_here)
        if run.status().state not in LIVE_STATES:
            wait_for_runner(run)
        result = replace(read_result(run), gate=viewing.gate)

    if viewing.as_json or not (result.live or result.status.failure):
        click.echo(render("json", [result]) if viewing.as_json else render_summary(result))
    if result.live:
        note_going_on(result.spec.id)
    conclude(result)


def tell_limit(run: Run, viewing: Viewing) -> None:
    """So that a live run does not stop while the gate is undecided."""
    if viewing.limit in (None, run.status().limit) or not run.is_live():
        return
    with contextlib.suppress(TwinbenchError):  # it has ended meanwhile, or is someone else's
        send_command(run.path, "gate", limit=viewing.limit)


def _interrupt(run: Run) -> None:
    note("Interrupting the run; its complete rounds are kept.")
    with contextlib.suppress(TwinbenchError):  # it has ended meanwhile
        send_command(run.path, "interrupt")
    wait_for_runner(run)


def wait_for_runner(run: Run) -> None:
    """Until it has let go of the run, so that the next command finds it free."""
    while run.is_live():
        time.sleep(0.05)
