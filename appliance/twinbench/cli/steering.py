"""The commands that act on a run: attach, pause, resume and stop."""

import time
from pathlib import Path
from typing import Any

import click

from twinbench.cli.options import ROUNDS, gate_option, plain_option, viewing_options
from twinbench.cli.output import json_option, note, show, show_json
from twinbench.errors import InputError

run_argument = click.argument("name", metavar="RUN")
_POLL_SECONDS = 0.1


@click.command()
@run_argument
@plain_option
@gate_option
@json_option
def attach(name: str, **options: Any) -> None:
    """Watch a run. Leaving does not stop it.

    RUN is an id, a unique prefix of one, `last`, or a run's file.
    """
    from twinbench.cli.following import Viewing, follow
    from twinbench.store.catalog import find_run

    follow(find_run(name), Viewing(detach=False, **options), started_here=False)


@click.command()
@run_argument
@json_option
def pause(name: str, as_json: bool) -> None:
    """Pause a run once the trial or boot under way has ended."""
    run_file, state = _steer(name, "pause")
    _confirm(run_file, state, as_json)


@click.command()
@run_argument
@json_option
def stop(name: str, as_json: bool) -> None:
    """Stop a run now, and keep its complete rounds."""
    run_file, state = _steer(name, "stop")
    _confirm(run_file, state, as_json)


@click.command()
@run_argument
@click.option("--rounds", type=ROUNDS, metavar="N", help="Run exactly N more rounds.")
@viewing_options
def resume(name: str, rounds: int | None, **options: Any) -> None:
    """Continue a paused, stopped or interrupted run, or add rounds to any run."""
    from twinbench.cli.following import Viewing, follow
    from twinbench.runner.launch import resume_run
    from twinbench.store.catalog import find_run
    from twinbench.store.reader import Run

    viewing, run_file = Viewing(**options), find_run(name)
    resume_run(run_file, rounds)
    with Run(run_file) as run:
        while run.status().state == "paused":
            time.sleep(_POLL_SECONDS)
    follow(run_file, viewing, started_here=True)


def open_home(context: click.Context) -> None:
    from twinbench_tui.terminal.fitness import can_draw

    if not can_draw():
        click.echo(context.get_help())
        return
    from twinbench.store.catalog import run_files
    from twinbench.store.ownership import is_owned
    from twinbench_tui.app import show_home

    show_home()
    for name in (run_file.stem for run_file in run_files() if is_owned(run_file)):
        note(
            f"Run {name} goes on. Watch it: twinbench attach {name}; end it: twinbench stop {name}"
        )


def _steer(name: str, command: str) -> tuple[Path, str]:
    """Returns once the command has taken effect."""
    from twinbench.runner.control import send_command
    from twinbench.store.catalog import find_run
    from twinbench.store.reader import Run

    with Run(find_run(name)) as run:
        if not run.is_live():
            raise InputError(
                f"Run {run.spec.id} is {run.status().state}, so there is nothing to {command}.",
                f"See its result with `twinbench report {run.spec.id}`.",
            )
        send_command(run.path, "pause" if command == "pause" else "stop")
        if command == "pause":
            note("Waiting for the trial or boot under way to end.")
        while run.is_live() and not (command == "pause" and run.status().state == "paused"):
            time.sleep(_POLL_SECONDS)
        return run.path, run.status().state


def _confirm(run_file: Path, state: str, as_json: bool) -> None:
    if as_json:
        show_json(run=run_file.stem, state=state)
    else:
        show(
            f"Run {run_file.stem} is {state}. Continue it with `twinbench resume {run_file.stem}`."
        )


COMMANDS: tuple[click.Command, ...] = (attach, pause, resume, stop)
