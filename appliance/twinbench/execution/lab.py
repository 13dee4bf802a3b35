"""A run's lab, with all that this machine does while it is open."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from twinbench.errors import StoreError
from twinbench.execution.queueing import show_waiting
from twinbench.execution.steering import Steering
from twinbench.host.affinity import make_way_for
from twinbench.host.suspend import hold_off_suspend
from twinbench.machines.protocols import Backend, Lab, LabRequest
from twinbench.model.status import Activity, Phase
from twinbench.plan.model import Arm
from twinbench.progress import Update
from twinbench.store.catalog import live_run_files
from twinbench.store.ownership import private_file
from twinbench.store.reader import Run
from twinbench.store.writer import RunWriter


@contextlib.contextmanager
def hold_host(writer: RunWriter, steering: Steering, backend: Backend) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if warning := stack.enter_context(hold_off_suspend()):
            writer.add_event("warning", warning)
        work = private_file(writer.path, ".work")
        shutil.rmtree(work, ignore_errors=True)  # left by a runner that was killed
        work.mkdir()
        stack.callback(shutil.rmtree, work)
        stack.enter_context(backend.hold(_request(writer, steering, writer.spec.plan.arms, work)))
        yield


@contextlib.contextmanager
def open_run_lab(
    writer: RunWriter, steering: Steering, backend: Backend, arms: tuple[Arm, ...]
) -> Iterator[Lab]:
    host = writer.spec.measured.host
    if host.is_remote:
        _make_way_for_local_runs()
    with contextlib.ExitStack() as stack:
        work = stack.enter_context(TemporaryDirectory(dir=private_file(writer.path, ".work")))
        lab = stack.enter_context(backend.open_lab(_request(writer, steering, arms, Path(work))))
        # Only now, so that a daemon that the back end started is not confined with us.
        stack.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        with contextlib.suppress(OSError):  # there are none, or we may not use them
            os.sched_setaffinity(0, host.spare_cpus)
        yield lab


def _request(
    writer: RunWriter, steering: Steering, arms: tuple[Arm, ...], work: Path
) -> LabRequest:
    def wait_behind(runs: list[str], step_aside: Callable[[], None]) -> None:
        writer.add_event("warning", f"This run had to wait for run {runs[0]} to leave the host.")
        show_waiting(writer, steering, len(runs), step_aside)

    def progress(update: Update) -> None:
        phase: Phase = "booting" if writer.status().activity.phase == "booting" else "starting"
        if writer.status().activity != (activity := Activity(phase=phase, detail=update.step)):
            writer.update(activity=activity)

    warn, files = partial(writer.add_event, "warning"), writer.files()
    return LabRequest(
        writer.spec, arms, files, work, steering.checkpoint, wait_behind, progress, warn
    )


def _make_way_for_local_runs() -> None:
    for run_file in live_run_files():
        with contextlib.suppress(StoreError), Run(run_file) as run:
            make_way_for(run.spec.host)
