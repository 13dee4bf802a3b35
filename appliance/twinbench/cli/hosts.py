"""The commands that take a plan or a run, when there are several hosts."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from twinbench.cli.ending import conclude
from twinbench.cli.following import Viewing, tell_limit, wait_for_runner
from twinbench.cli.hosts_plain import follow_hosts_in_lines
from twinbench.cli.output import build_progress, note, note_going_on, show, show_json
from twinbench.cli.preview import describe_proposal, format_proposal
from twinbench.cli.waiting import wait_until_halted, wait_until_resumed
from twinbench.errors import InputError, TwinbenchError
from twinbench.execution.control import Command, Order
from twinbench.model.status import LIVE_STATES
from twinbench.planning.plan_files import PlanFile
from twinbench.planning.proposal import Options, Proposal
from twinbench.report.formats import render
from twinbench.service import group
from twinbench.store.reader import Run
from twinbench.store.results import read_result
from twinbench.text import columns
from twinbench_tui.terminal.fitness import can_draw


def check_hosts(plan_file: PlanFile, options: Options, uris: Sequence[str], as_json: bool) -> None:
    hosts = group.propose_to_hosts(plan_file, options, uris)
    able = {host.name: host.answer for host in hosts if isinstance(host.answer, Proposal)}
    down = {host.name: host.answer for host in hosts if not isinstance(host.answer, Proposal)}
    if as_json:
        show_json(
            runs=[
                {"host": host.name, "uri": host.options.uri}
                | (
                    describe_proposal(host.answer) | {"error": None}
                    if isinstance(host.answer, Proposal)
                    else {"error": {"message": host.answer.message, "hint": host.answer.hint}}
                )
                for host in hosts
            ]
        )
    else:
        show("\n\n".join(f"On {name}: {format_proposal(each)}" for name, each in able.items()))
    if down:
        raise group.blame_hosts(down)


def run_on_hosts(
    plan_file: PlanFile, options: Options, uris: Sequence[str], viewing: Viewing
) -> None:
    hosts = group.propose_to_hosts(plan_file, options, uris)
    for host in hosts:
        if not isinstance(host.answer, Proposal):
            note(f"{host.name}: {host.answer.message}\nThe others go on, and it can be resumed.")
        elif why := host.answer.bench.why_emulated:
            note(f"{host.name}: NO HARDWARE VIRTUALIZATION: guests will be emulated. {why}")
    with build_progress() as progress:
        run_files = group.start_group(hosts, ["twinbench", *sys.argv[1:]], progress)
    follow_hosts(run_files, viewing, started_here=True)


def steer_hosts(run_files: Sequence[Path], command: Command, as_json: bool) -> None:
    """Pause or stop. Returns once that has taken effect."""
    with _opened(run_files) as runs:
        name, order = _group_name(runs), Order(command)
        if not any(run.is_live() for run in runs):
            raise InputError(
                f"Run {name} has ended on every host, so there is nothing to {command}.",
                f"See its result with `twinbench report {name}`.",
            )
        refusals = group.steer_group(run_files, order)
        if command == "pause":
            note("Waiting for the trials or boots under way to end.")
        for run in (run for run in runs if run.spec.host_name not in refusals):
            wait_until_halted(run, command)
        states = [
            {"run": run.spec.id, "host": run.spec.host_name, "state": run.status().state}
            for run in runs
        ]
    if as_json:
        show_json(run=name, runs=states)
    else:
        show(columns([list(states[0]), *(list(each.values()) for each in states)]))
        show(f"Continue them with `twinbench resume {name}`.")
    if refusals:
        raise group.blame_hosts(refusals)


def resume_hosts(run_files: Sequence[Path], rounds: int | None, viewing: Viewing) -> None:
    with _opened(run_files) as runs:
        name = _group_name(runs)
        if rounds is None and all(run.status().state == "finished" for run in runs):
            raise InputError(
                f"Run {name} has finished on every host.",
                f"Add rounds with `twinbench resume {name} --rounds 4`.",
            )
        refusals = group.steer_group(run_files, Order("resume", rounds, limit=viewing.limit))
        for run in (run for run in runs if run.spec.host_name not in refusals):
            wait_until_resumed(run)
    for host, error in refusals.items():
        note(f"{host} was not resumed: {error.message}")
    follow_hosts(run_files, viewing, started_here=True, refusals=refusals)


def follow_hosts(
    run_files: Sequence[Path],
    viewing: Viewing,
    started_here: bool,
    refusals: dict[str, TwinbenchError] | None = None,
) -> None:
    """As `follow` does for one."""
    with _opened(run_files) as runs:
        for run in runs:
            tell_limit(run, viewing)
        if viewing.detach:
            pass
        elif viewing.plain or viewing.as_json or not can_draw():
            try:
                follow_hosts_in_lines(runs)
            except KeyboardInterrupt:
                if started_here:
                    note("Interrupting the run on every host; its complete rounds are kept.")
                    group.steer_group(run_files, Order("interrupt"))
                    for run in runs:
                        wait_for_runner(run)
        else:
            from twinbench_tui.app import watch_hosts

            watch_hosts(run_files, leave_when_done=started_here)
        for run in runs:
            if run.status().state not in LIVE_STATES:
                wait_for_runner(run)
        name = _group_name(runs)
        results = [replace(read_result(run), gate=viewing.gate) for run in runs]

    live, errors = any(result.live for result in results), {}
    if viewing.as_json or not live:
        click.echo(render("json" if viewing.as_json else "text", results))
    if live:
        note_going_on(name)
    for result in (each for each in results if each.live or not live):
        try:
            conclude(result)
        except TwinbenchError as error:
            errors[result.spec.host_name] = error
    if errors := errors | (refusals or {}):
        raise group.blame_hosts(errors)


@contextlib.contextmanager
def _opened(run_files: Sequence[Path]) -> Iterator[list[Run]]:
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(Run(run_file)) for run_file in run_files]


def _group_name(runs: Sequence[Run]) -> str:
    return runs[0].spec.shared_id
