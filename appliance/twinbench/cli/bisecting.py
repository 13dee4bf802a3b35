"""twinbench bisect."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from twinbench.cli.completion import complete_plan, complete_workload
from twinbench.cli.consent import with_consent
from twinbench.cli.options import detach_option, place_options, plain_option, typed_command
from twinbench.cli.output import Pulse, build_progress, json_option, note, show, show_json
from twinbench.errors import TwinbenchError

if TYPE_CHECKING:
    from twinbench.model.bisection import Bisection

_POLL_SECONDS = 1


@click.command()
@click.argument("words", metavar="PLAN", nargs=-1, shell_complete=complete_plan)
@click.option("--git", nargs=3, metavar="TREE GOOD BAD", help="Search kernel commits, and no plan.")
@click.option(
    "-w",
    "--workload",
    "workloads",
    multiple=True,
    metavar="NAME...",
    shell_complete=complete_workload,
    help="With --git: what to measure.",
)
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="With --git. Default: the tree's .config, or else defconfig for a guest.",
)
@click.option("--anew", is_flag=True, help="Do not go on with an earlier search of the same.")
@click.option("--show", "shown", metavar="ID", help="Watch or show a bisection: an id, or `last`.")
@click.option(
    "--stop", "stopped", metavar="ID", help="Stop one. Its command goes on with it later."
)
@place_options
@detach_option
@plain_option
@json_option
def bisect(
    shown: str | None, stopped: str | None, detach: bool, plain: bool, as_json: bool, **asked: Any
) -> None:
    """Find the first bad arm of a plan whose arms are in order, or the first bad kernel commit.

    The first candidate is good and the last is bad. The culprit is confirmed against its parent on
    fresh boots, and the chance of a wrong one is at most 5%. The search outlives the terminal.
    After a stop or a reboot, the same command goes on where it was.

    \b
    twinbench bisect kernels.toml
    twinbench bisect --git ~/linux v6.11 v6.12 -w syscall
    """
    from twinbench.report.as_text import join_sections
    from twinbench.report.bisection import describe_bisection, write_bisection
    from twinbench.service.bisecting import stop_bisection
    from twinbench.service.bisection_view import view_bisection
    from twinbench.store.bisections import find_bisection
    from twinbench_tui.terminal.fitness import can_draw

    if (name := stopped or shown) and (asked["words"] or asked["git"]):
        raise click.UsageError("--show and --stop take a bisection's id, and no PLAN or --git.")
    file = find_bisection(name) if name else _start(**asked)
    if stopped:
        stop_bisection(file)
    elif not detach and view_bisection(file).state == "running":
        if plain or as_json or not can_draw():
            _follow_in_lines(file, started_here=not name)
        else:
            from twinbench_tui.app import watch_bisection

            watch_bisection(file)
    found = view_bisection(file)
    if as_json:
        show_json(bisect=describe_bisection(found))
    else:
        show(join_sections([write_bisection(found.changed(failure=None))]))
    _conclude(found, started_here=not name)


def _start(
    words: tuple[str, ...],
    git: tuple[str, str, str] | None,
    workloads: tuple[str, ...],
    config: Path | None,
    anew: bool,
    **options: Any,
) -> Path:
    from twinbench.model.requests import RunOptions
    from twinbench.service import bisecting
    from twinbench.service.plans import open_plan

    asked, commits = RunOptions(**options), None
    if asked.uris[1:]:
        raise click.UsageError("A bisection runs on one host. Give --connect once.")
    if git and workloads:
        commits = bisecting.Commits(Path(git[0]).expanduser(), git[1], git[2], config)
        names = [name for word in (*workloads, *words) for name in word.split(",")]
        plan_file = bisecting.plan_for_commits(commits, names)
    elif len(words) == 1 and not (git or workloads or config):
        plan_file = open_plan(words[0])
    else:
        raise click.UsageError("Give either one PLAN, or --git TREE GOOD BAD with -w WORKLOAD.")
    prepared = bisecting.prepare_bisection(plan_file, asked, commits, typed_command())
    if why := prepared.ends.host.why_emulated:
        note(f"NO HARDWARE VIRTUALIZATION: guests will be emulated. {why}")

    def start(allowed: bool) -> Path:
        with build_progress() as progress:
            return bisecting.start_bisection(prepared, anew, allowed, progress)

    file = with_consent(start, asked.allow_reboot)
    if file.stem != prepared.bisection.id:
        note(f"Going on with bisection {file.stem}. To start another, give --anew.")
    return file


def _follow_in_lines(file: Path, started_here: bool) -> None:
    from twinbench.service.bisecting import stop_bisection
    from twinbench.service.bisection_view import view_bisection

    said = set()
    try:
        with Pulse() as pulse:
            while (found := view_bisection(file)).state == "running":
                for line in _find_news(found):
                    if line not in said:
                        said.add(line)
                        pulse.say(line)
                pulse.beat(found.activity)
                time.sleep(_POLL_SECONDS)
    except KeyboardInterrupt:
        if started_here:
            note("Stopping the bisection; its complete rounds are kept.")
            stop_bisection(file)


def _find_news(bisection: Bisection) -> Iterator[str]:
    from twinbench.report.bisection import word_step

    yield f"Bisection {bisection.id}: {bisection.title}"
    yield from (f"{bisection.name(at)} is skipped: {why}" for at, why in bisection.skipped.items())
    for number, step in enumerate(bisection.steps, 1):
        _, purpose, arm, _, _, change, answer = word_step(bisection, step)
        yield f"Step {number} ({purpose.text}): {arm.text} {arm.detail}, in run {step.run}"
        if step.over and step.costs:
            yield f"Step {number}: {change.text}, {answer.text}"
    if bisection.activity and not bisection.under_way:
        yield bisection.activity
    elif bisection.activity:
        yield bisection.activity.partition(":")[0]


def _conclude(bisection: Bisection, started_here: bool) -> None:
    again = "The same command resumes the search."
    if failure := bisection.failure:
        error = TwinbenchError(failure.message, f"{again} {failure.hint or ''}".strip())
        error.exit_status = failure.exit_status
        raise error
    if bisection.state == "running":
        watch = f"twinbench bisect --show {bisection.id}"
        note(f"It goes on. Watch it: {watch}; end it: twinbench bisect --stop {bisection.id}")
    elif bisection.state != "finished" and started_here:
        raise TwinbenchError(f"Bisection {bisection.id} was {bisection.state}.", again)
    elif bisection.state != "finished":
        note(again)
