"""The commands that act on a run: attach, pause, stop, resume, extend, skip and focus."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from twinbench.cli.completion import complete_run
from twinbench.cli.consent import with_consent
from twinbench.cli.options import ROUNDS, gate_option, plain_option, reboot_option, viewing_options
from twinbench.cli.output import build_progress, json_option, note, note_going_on, show, show_json
from twinbench.errors import InputError, TwinbenchError
from twinbench.text import columns, plural

if TYPE_CHECKING:
    from twinbench.model.requests import Command, Order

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

    follow(find_runs(name), Viewing(detach=False, **options), started_here=False)


@click.command()
@run_argument
@json_option
def pause(name: str, as_json: bool) -> None:
    """Pause a run once the trial or boot under way has ended."""
    _halt(name, "pause", as_json)


@click.command()
@run_argument
@json_option
def stop(name: str, as_json: bool) -> None:
    """Stop a run now, and keep its complete rounds."""
    _halt(name, "stop", as_json)


@click.command()
@run_argument
@click.option("--rounds", type=ROUNDS, metavar="N", help="Run exactly N more rounds.")
@reboot_option
@viewing_options
def resume(name: str, rounds: int | None, allow_reboot: bool, **options: Any) -> None:
    """Continue a paused, stopped, interrupted or failed run, or add rounds to any run."""
    from twinbench.cli.following import Viewing, follow
    from twinbench.model.requests import Order
    from twinbench.store.catalog import find_runs
    from twinbench.store.summary import summarise

    viewing, run_files = Viewing(**options), find_runs(name)
    found = list(map(summarise, run_files))
    if rounds is None and found[1:] and all(each.state == "finished" for each in found):
        raise InputError(
            f"Run {found[0].group} has finished on every host.",
            f"Add rounds with `twinbench resume {found[0].group} --rounds 4`.",
        )
    refusals = _steer(run_files, Order("resume", rounds, limit=viewing.limit), allow_reboot)
    for host, error in refusals.items():
        note(f"{host} was not resumed: {error.message}")
    follow(run_files, viewing, started_here=True, refusals=refusals)


@click.command()
@run_argument
@click.argument("rounds", type=ROUNDS)
@reboot_option
@json_option
def extend(name: str, rounds: int, allow_reboot: bool, as_json: bool) -> None:
    """Raise a live run's limit by ROUNDS. A run that has ended starts again, for that many."""
    name = _order(name, "extend", rounds, None, allow_reboot)
    show_json(run=name, rounds=rounds) if as_json else note_going_on(name)


@click.command()
@run_argument
@click.argument("workload")
@click.argument("rounds", type=click.IntRange(0, ROUNDS.max))
@reboot_option
@json_option
def focus(name: str, workload: str, rounds: int, allow_reboot: bool, as_json: bool) -> None:
    """Spend the next ROUNDS on one workload, settled or not. 0 goes back to all workloads."""
    name = _order(name, "focus", rounds, workload, allow_reboot)
    if as_json:
        show_json(run=name, workload=workload, rounds=rounds)
    elif rounds:
        show(f"Run {name} spends {plural(rounds, 'round')} on {workload}.")
    else:
        show(f"Run {name} goes back to all workloads.")


@click.command()
@run_argument
@click.argument("workload")
@click.option("--undo", is_flag=True, help="Take a skipped workload back.")
@json_option
def skip(name: str, workload: str, undo: bool, as_json: bool) -> None:
    """Leave a workload out of the rest of a run, and end its trial if one is under way."""
    name = _order(name, "unskip" if undo else "skip", None, workload, False)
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
    from twinbench.store.catalog import live_run_files
    from twinbench_tui.app import show_home

    show_home()
    for name in (run_file.stem for run_file in live_run_files()):
        note_going_on(name)


def _steer(run_files: list[Path], order: Order, allow_reboot: bool) -> dict[str, TwinbenchError]:
    from twinbench.service.steering import steer_and_wait

    def steer(allowed: bool) -> dict[str, TwinbenchError]:
        with build_progress() as progress:
            return steer_and_wait(run_files, order._replace(allow_reboot=allowed), progress)

    return with_consent(steer, allow_reboot)


def _order(
    name: str, command: Command, rounds: int | None, workload: str | None, allow_reboot: bool
) -> str:
    """Returns the run's full name."""
    from twinbench.model.requests import Order
    from twinbench.service.group import blame_hosts
    from twinbench.store.catalog import find_runs
    from twinbench.store.summary import summarise

    run_files = find_runs(name)
    if refusals := _steer(run_files, Order(command, rounds, workload), allow_reboot):
        raise blame_hosts(refusals, len(run_files))
    return (len(run_files) > 1 and summarise(run_files[0]).group) or run_files[0].stem


def _halt(name: str, command: Literal["pause", "stop"], as_json: bool) -> None:
    from twinbench.model.requests import Order
    from twinbench.service.group import blame_hosts, name_group, open_runs
    from twinbench.service.steering import steer_and_wait
    from twinbench.store.catalog import find_runs

    with open_runs(run_files := find_runs(name)) as runs:
        name = name_group([run.spec for run in runs])
        if not any(run.is_live() for run in runs):
            over = "has ended on every host" if runs[1:] else f"is {runs[0].status().state}"
            raise InputError(
                f"Run {name} {over}, so there is nothing to {command}.",
                f"See its result with `twinbench report {name}`.",
            )
        if command == "pause":
            note("Waiting for the trial or boot under way to end.")
        refusals = steer_and_wait(run_files, Order(command))
        states = [
            {"run": run.spec.id, "host": run.spec.host_name, "state": run.status().state}
            for run in runs
        ]
    if len(runs) == 1:
        name, state = run_files[0].stem, states[0]["state"]
        told = f"Run {name} is {state}. Continue it with `twinbench resume {name}`."
        show_json(run=name, state=state) if as_json else show(told)
    elif as_json:
        show_json(run=name, runs=states)
    else:
        show(columns([list(states[0]), *(list(each.values()) for each in states)]))
        show(f"Continue them with `twinbench resume {name}`.")
    if refusals:
        raise blame_hosts(refusals, len(runs))
