"""Starting a run, or continuing one."""

import os
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from twinbench import __version__
from twinbench.build.cache import Progress
from twinbench.build.stored import find_stored_image
from twinbench.errors import InputError
from twinbench.execution.building import with_cached
from twinbench.execution.control import Order, send_command
from twinbench.execution.loop import points_due
from twinbench.execution.orders import record_order
from twinbench.execution.queueing import take_places
from twinbench.execution.same_host import refuse_changed_host
from twinbench.execution.secrets import read_secrets
from twinbench.machines.local_queue import QueuePlace
from twinbench.model.spec import Spec
from twinbench.model.status import Activity, Status
from twinbench.planning.proposal import Proposal
from twinbench.service.foreground import build_in_foreground, needs_terminal
from twinbench.service.spawn import spawn_runner
from twinbench.service.unreached import propose_again
from twinbench.store.catalog import new_run_file
from twinbench.store.ownership import is_owned, take_ownership
from twinbench.store.reader import Run
from twinbench.store.space import disk_full, is_nearly_full
from twinbench.store.writer import RunWriter, create_run
from twinbench.text import printable, suggest


def start_run(proposal: Proposal, command: Sequence[str], progress: Progress | None) -> Path:
    """Store the run and start its runner, which builds what it needs. Returns the run's file."""
    run_file = new_run_file()
    launch_run(run_file, specify_run(proposal, run_file.stem, command), proposal, progress)
    return run_file


def specify_run(proposal: Proposal, name: str, command: Sequence[str]) -> Spec:
    spec = Spec(
        id=name,
        created=datetime.now(UTC).isoformat(timespec="milliseconds"),
        version=__version__,
        command=tuple(map(printable, command)),
        plan_text=proposal.plan_file.text,
        plan=proposal.plan,
        driver=proposal.driver,
        points=proposal.expansion.points,
        family=proposal.family,
        scale=proposal.scale,
        seed=secrets.randbits(32),
        bench=proposal.bench,
        image={},
        estimated_round_seconds=proposal.outlook.round_seconds,
    )
    return with_cached(spec, proposal.image, proposal.plan_file.folder)


def launch_run(run_file: Path, spec: Spec, proposal: Proposal, progress: Progress | None) -> None:
    lock = take_ownership(run_file)
    try:
        if is_nearly_full(run_file.parent):
            raise disk_full(run_file)
        with take_places(spec) as places:
            activity = Activity(ahead=places[0].count_ahead())
            status = Status(
                state="running", budget=proposal.budget, limit=proposal.limit, activity=activity
            )
            create_run(run_file, spec, status, proposal.expansion.files)
            with RunWriter(run_file) as writer:
                for warning in proposal.warnings:
                    writer.add_event("warning", warning)
            _hand_over(run_file, lock, spec, places, progress)
    finally:
        os.close(lock)


def _hand_over(
    run_file: Path,
    lock: int,
    spec: Spec,
    places: tuple[QueuePlace, QueuePlace],
    progress: Progress | None,
) -> None:
    """Given `progress`, the caller has a terminal on which sudo may ask for a password."""
    if progress and needs_terminal(spec) and not build_in_foreground(run_file, places[0], progress):
        return
    spawn_runner(run_file, lock, *{place.fileno() for place in places})


def resume_run(
    run_file: Path, rounds: int | None, limit: float | None = None, progress: Progress | None = None
) -> None:
    """Continue a paused, stopped or interrupted run; `rounds` adds to any run."""
    steer_run(run_file, Order("resume", rounds, limit=limit), progress)


def steer_run(run_file: Path, order: Order, progress: Progress | None = None) -> None:
    """For any run. One that has ended starts again if the order asks for rounds."""
    _refuse_imported(run_file)
    if order.workload is not None:
        _check_workload(run_file, order)
    if is_owned(run_file) or order.command in ("pause", "stop", "interrupt"):
        send_command(run_file, *order)
        return
    if order.command == "extend":
        order = Order("resume", order.rounds)
    lock = take_ownership(run_file)
    try:
        if is_nearly_full(run_file.parent):
            raise disk_full(run_file)
        with RunWriter(run_file) as writer:
            writer.check_integrity()
            if order.command != "resume" and not order.rounds:
                record_order(writer, order)
                return
            _reopen(writer, order)
        with take_places(writer.spec) as places:
            _hand_over(run_file, lock, writer.spec, places, progress)
    finally:
        os.close(lock)


def _reopen(writer: RunWriter, order: Order) -> None:
    if order.rounds is None and writer.status().state == "finished":
        raise InputError(
            f"Run {writer.spec.id} has finished.",
            f"Add rounds with `twinbench resume {writer.spec.id} --rounds 4`.",
        )
    read_secrets(writer.spec.plan)
    if writer.spec.request:
        _fit_late(writer)
    elif order.rounds or points_due(writer):
        if not writer.spec.unbuilt:
            find_stored_image(writer.spec)
        refuse_changed_host(writer)
    writer.discard_unfinished("the runner was killed")
    record_order(writer, order)
    writer.update(state="running", failure=None, activity=Activity())


def _fit_late(writer: RunWriter) -> None:
    before, proposal = writer.spec, propose_again(writer)
    spec = specify_run(proposal, before.id, before.command)
    spec = spec.model_copy(update={"member": before.member, "created": before.created})
    writer.fit(spec, proposal.budget, proposal.expansion.files)
    for warning in proposal.warnings:
        writer.add_event("warning", warning)


def _refuse_imported(run_file: Path) -> None:
    with Run(run_file) as run:
        if run.spec.imported:
            raise InputError(
                f"Run {run.spec.id} was imported, so twinbench cannot measure more of it.",
                "Measure more rounds where these came from, and import them all together.",
            )


def _check_workload(run_file: Path, order: Order) -> None:
    with Run(run_file) as run:
        names = dict.fromkeys(point.workload for point in run.spec.points)
        skipped, workload = run.status().skipped, order.workload or ""
    if order.command == "skip" and names.keys() - set(skipped) == {workload}:
        raise InputError(
            f"{workload} is the only workload left.",
            f"To end the run, stop it: twinbench stop {run_file.stem}",
        )
    if workload not in names:
        raise InputError(
            f"Run {run_file.stem} has no workload '{workload}'.", suggest(workload, names)
        )
