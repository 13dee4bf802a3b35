"""Starting a run, or continuing one."""

import os
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from twinbench import __version__
from twinbench.build.cache import Progress
from twinbench.build.image import Image, build_image
from twinbench.build.kernel import build_kernel
from twinbench.build.own_image import import_image
from twinbench.errors import InputError
from twinbench.runner.control import Order, send_command
from twinbench.runner.loop import points_due
from twinbench.runner.orders import record_order
from twinbench.runner.proposal import Proposal
from twinbench.runner.quiet import build_between_runs
from twinbench.runner.same_host import refuse_changed_host
from twinbench.runner.spawn import spawn_runner
from twinbench.runner.supplies import find_stored_image
from twinbench.runner.unreached import propose_again
from twinbench.store.catalog import new_run_file
from twinbench.store.ownership import is_owned, take_ownership
from twinbench.store.reader import Run
from twinbench.store.records import Activity, Spec, Status, StoredKernel
from twinbench.store.space import disk_full, is_nearly_full
from twinbench.store.writer import RunWriter, create_run
from twinbench.text import printable, suggest


def start_run(proposal: Proposal, command: Sequence[str], progress: Progress) -> Path:
    """Build what the run needs, store it and start its runner. Returns the run's file."""
    run_file = new_run_file()
    launch_run(run_file, specify_run(proposal, run_file.stem, command, progress), proposal)
    return run_file


def specify_run(proposal: Proposal, name: str, command: Sequence[str], progress: Progress) -> Spec:
    image, kernels, own_images = build_between_runs(partial(_build, proposal), progress)
    return Spec(
        id=name,
        kernels=kernels,
        own_images=own_images,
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
        image=image.manifest.model_dump(),
        estimated_round_seconds=proposal.outlook.round_seconds,
    )


def launch_run(run_file: Path, spec: Spec, proposal: Proposal) -> None:
    lock = take_ownership(run_file)
    try:
        if is_nearly_full(run_file.parent):
            raise disk_full(run_file)
        status = Status(state="running", budget=proposal.budget, limit=proposal.limit)
        create_run(run_file, spec, status, proposal.expansion.files)
        with RunWriter(run_file) as writer:
            for warning in proposal.warnings:
                writer.add_event("warning", warning)
        spawn_runner(run_file, lock)
    finally:
        os.close(lock)


def resume_run(run_file: Path, rounds: int | None, limit: float | None = None) -> None:
    """Continue a paused, stopped or interrupted run; `rounds` adds to any run."""
    steer_run(run_file, Order("resume", rounds, limit=limit))


def steer_run(run_file: Path, order: Order) -> None:
    """For any run. One that has ended starts again if the order asks for rounds."""
    _refuse_imported(run_file)
    if order.workload is not None:
        _refuse_unknown_workload(run_file, order.workload)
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
        spawn_runner(run_file, lock)
    finally:
        os.close(lock)


def _reopen(writer: RunWriter, order: Order) -> None:
    if order.rounds is None and writer.status().state == "finished":
        raise InputError(
            f"Run {writer.spec.id} has finished.",
            f"Add rounds with `twinbench resume {writer.spec.id} --rounds 4`.",
        )
    if writer.spec.request:
        _fit_late(writer)
    elif order.rounds or points_due(writer):
        find_stored_image(writer.spec)
        refuse_changed_host(writer)
    writer.discard_unfinished("the runner was killed")
    record_order(writer, order)
    writer.update(state="running", failure=None, activity=Activity())


def _fit_late(writer: RunWriter) -> None:
    before, proposal = writer.spec, propose_again(writer)
    spec = specify_run(proposal, before.id, before.command, lambda *_: None)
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


def _refuse_unknown_workload(run_file: Path, workload: str) -> None:
    with Run(run_file) as run:
        names = dict.fromkeys(point.workload for point in run.spec.points)
    if workload not in names:
        raise InputError(
            f"Run {run_file.stem} has no workload '{workload}'.", suggest(workload, names)
        )


def _build(
    proposal: Proposal, progress: Progress
) -> tuple[Image, dict[str, StoredKernel], dict[str, str]]:
    image = build_image(proposal.image, progress)
    own = {name: import_image(path, progress).name for name, path in proposal.own_images.items()}
    return image, _build_kernels(proposal, image, progress), own


def _build_kernels(proposal: Proposal, image: Image, progress: Progress) -> dict[str, StoredKernel]:
    kernels = {
        name: build_kernel(source, image, progress)
        for name, source in proposal.kernel_sources(image).items()
    }
    return {
        name: StoredKernel(folder=kernel.folder.name, release=kernel.release)
        for name, kernel in kernels.items()
    }
