"""The commands that act on a run: attach, pause, resume, skip and stop."""

from pathlib import Path
from typing import Any, Literal

import click

from twinbench.cli.completion import complete_run
from twinbench.cli.options import ROUNDS, gate_option, plain_option, viewing_options
from twinbench.cli.output import build_progress, json_option, note, note_going_on, show, show_json
from twinbench.errors import InputError

run_argument = click.argument("name", metavar="RUN", shell_complete=complete_run)


@click.command()
@run_argument
@plain_option
@gate_option
@json_option
def attach(name: str, **options: Any) -> None:
    """Watch a run. Leaving does not stop it.

    RUN is an id, a unique prefix of one, `last`, or a run's file. On several hosts, the id
    that their runs share stands for them all.
    """
    from twinbench.cli.following import Viewing, follow
    from twinbench.store.catalog import find_runs

    viewing, run_files = Viewing(detach=False, **options), find_runs(name)
    if len(run_files) > 1:
        from twinbench.cli.hosts import follow_hosts

        follow_hosts(run_files, viewing, started_here=False)
    else:
        follow(run_files[0], viewing, started_here=False)


@click.command()
@run_argument
@json_option
def pause(name: str, as_json: bool) -> None:
    """Pause a run once the trial or boot under way has ended."""
    _steer_all(name, "pause", as_json)


@click.command()
@run_argument
@json_option
def stop(name: str, as_json: bool) -> None:
    """Stop a run now, and keep its complete rounds."""
    _steer_all(name, "stop", as_json)


@click.command()
@run_argument
@click.option("--rounds", type=ROUNDS, metavar="N", help="Run exactly N more rounds.")
@viewing_options
def resume(name: str, rounds: int | None, **options: Any) -> None:
    """Continue a paused, stopped, interrupted or failed run, or add rounds to any run."""
    from twinbench.cli.following import Viewing, follow
    from twinbench.cli.hosts import resume_hosts
    from twinbench.cli.waiting import wait_until_resumed
    from twinbench.service.starting import resume_run
    from twinbench.store.catalog import find_runs
    from twinbench.store.reader import Run

    viewing, (run_file, *others) = Viewing(**options), find_runs(name)
    if others:
        resume_hosts([run_file, *others], rounds, viewing)
        return
    with build_progress() as progress:
        resume_run(run_file, rounds, viewing.limit, progress)
    with Run(run_file) as run:
        wait_until_resumed(run)
    follow(run_file, viewing, started_here=True)


@click.command()
@run_argument
@click.argument("workload")
@click.option("--undo", is_flag=True, help="Take a skipped workload back.")
@json_option
def skip(name: str, workload: str, undo: bool, as_json: bool) -> None:
    """Leave a workload out of the rest of a run, and end its trial if one is under way."""
    from twinbench.cli.waiting import wait_until_skipped
    from twinbench.execution.control import Order
    from twinbench.service.starting import steer_run
    from twinbench.store.catalog import find_runs
    from twinbench.store.reader import Run

    for run_file in (run_files := find_runs(name)):
        steer_run(run_file, Order("unskip" if undo else "skip", workload=workload))
    for run_file in run_files:
        with Run(run_file) as run:
            wait_until_skipped(run, workload, not undo)
            name = run.spec.shared_id if run_files[1:] else run.spec.id
    if as_json:
        show_json(run=name, workload=workload, skipped=not undo)
    elif undo:
        show(f"Run {name} measures {workload} again.")
    else:
        show(f"Run {name} skips {workload}, and keeps its complete rounds. --undo takes it back.")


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
        note_going_on(name)


def _steer_all(name: str, command: Literal["pause", "stop"], as_json: bool) -> None:
    from twinbench.store.catalog import find_runs

    if len(run_files := find_runs(name)) > 1:
        from twinbench.cli.hosts import steer_hosts

        steer_hosts(run_files, command, as_json)
    else:
        _steer(run_files[0], command, as_json)


def _steer(run_file: Path, command: Literal["pause", "stop"], as_json: bool) -> None:
    """Returns once the command has taken effect."""
    from twinbench.cli.waiting import wait_until_halted
    from twinbench.execution.control import send_command
    from twinbench.store.reader import Run

    with Run(run_file) as run:
        if not run.is_live():
            raise InputError(
                f"Run {run.spec.id} is {run.status().state}, so there is nothing to {command}.",
                f"See its result with `twinbench report {run.spec.id}`.",
            )
        send_command(run.path, command)
        if command == "pause":
            note("Waiting for the trial or boot under way to end.")
        wait_until_halted(run, command)
        name, state = run_file.stem, run.status().state
    if as_json:
        show_json(run=name, state=state)
    else:
        show(f"Run {name} is {state}. Continue it with `twinbench resume {name}`.")


COMMANDS: tuple[click.Command, ...] = (attach, pause, resume, skip, stop)
