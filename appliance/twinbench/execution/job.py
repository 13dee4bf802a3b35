"""A runner's whole life: whatever happens in between, the run's file ends in a true state."""

import contextlib
import logging
import os
import shutil
from collections.abc import Callable, Iterator
from functools import partial

from twinbench.build.stored import find_boot_files
from twinbench.errors import HostError, StoreError, TwinbenchError
from twinbench.execution.affinity import keep_to_controller, make_way_for_local_runs
from twinbench.execution.loop import run_rounds
from twinbench.execution.queueing import show_waiting
from twinbench.execution.retries import Retries
from twinbench.execution.same_host import refuse_changed_host
from twinbench.execution.schedules.by_boot import Rebooting, run_one_boot
from twinbench.execution.steering import RunEnded, Steering
from twinbench.host.suspend import hold_off_suspend
from twinbench.machines.address import is_local
from twinbench.machines.libvirt.lab import open_lab
from twinbench.machines.libvirt.outage import patience
from twinbench.machines.protocols import Lab
from twinbench.model.status import Activity, Failure, State
from twinbench.planning.fitting import disk_size
from twinbench.planning.host_arms import bench_of_this_boot
from twinbench.store.ownership import private_file
from twinbench.store.space import space_in_reserve
from twinbench.store.writer import RunWriter

log = logging.getLogger(__name__)

LabOpener = Callable[[RunWriter, Steering], contextlib.AbstractContextManager[Lab]]
TurnTaker = Callable[[RunWriter, Steering], contextlib.AbstractContextManager[None]]


def run_job(
    writer: RunWriter,
    steering: Steering,
    opener: LabOpener,
    turn: TurnTaker = lambda *_: contextlib.nullcontext(),
) -> None:
    try:
        with space_in_reserve(writer.path), turn(writer, steering):
            if writer.spec.bench.by_boot:
                run_one_boot(writer, steering, partial(open_guests, writer, steering))
            else:
                _run_in_labs(writer, steering, opener)
    except Rebooting:
        pass
    except Exception as error:
        end_run(writer, steering, error)
    else:
        end_run(writer, steering, None)


def end_run(writer: RunWriter, steering: Steering, error: Exception | None) -> None:
    state: State = "failed" if error else "finished"
    failure = None
    if isinstance(error, RunEnded):
        state = error.state
    elif isinstance(error, TwinbenchError):
        failure = Failure(message=error.message, hint=error.hint, exit_status=error.exit_status)
    elif error:
        log.error("the runner crashed", exc_info=error)
        failure = Failure(
            message=f"The runner met an error that it does not expect: {error!r}",
            hint=f"Report it with {private_file(writer.path, '.log')}. Completed rounds are kept.",
        )
    steering.take_commands()
    writer.discard_unfinished(failure.message if failure else f"the run was {state}")
    try:
        writer.update(state=state, failure=failure, activity=Activity())
        writer.flush()
    except StoreError as unstored:  # on a full disk, what was written stays in SQLite's log
        log.warning("%s", unstored.message)


def _run_in_labs(writer: RunWriter, steering: Steering, opener: LabOpener) -> None:
    """Once libvirt has failed, nothing that it gave us is to be trusted: the lab is made anew."""
    retries = Retries(writer)
    while True:
        try:
            with opener(writer, steering) as lab:
                return run_rounds(writer, lab, steering, retries)
        except HostError as error:
            steering.checkpoint()
            error.may_pass &= patience() > 0
            retries.bear(error)
            writer.update(activity=Activity(detail="waiting for libvirt"))


@contextlib.contextmanager
def open_libvirt_lab(writer: RunWriter, steering: Steering) -> Iterator[Lab]:
    if not is_local(writer.spec.bench.uri):
        make_way_for_local_runs()
    with open_guests(writer, steering) as lab:
        refuse_changed_host(writer)  # since it was queued, or by the update that restarted libvirt
        yield lab


@contextlib.contextmanager
def open_guests(writer: RunWriter, steering: Steering, only: str | None = None) -> Iterator[Lab]:
    """`only` names the arm that the host has booted for."""
    spec = writer.spec
    bench = spec.bench if only is None else bench_of_this_boot(spec.bench)

    def wait_behind(runs: list[str], step_aside: Callable[[], None]) -> None:
        writer.add_event("warning", f"This run had to wait for run {runs[0]} to leave the host.")
        show_waiting(writer, steering, len(runs), step_aside)

    def on_sent(sent: int, size: int) -> None:
        steering.checkpoint()
        activity = Activity(detail=f"sending the image to libvirt, {sent * 10 // size * 10}%")
        if writer.status().activity != activity:
            writer.update(activity=activity)

    with contextlib.ExitStack() as stack:
        writer.update(activity=Activity(detail="sending disks to libvirt"))
        if warning := stack.enter_context(hold_off_suspend()):
            writer.add_event("warning", warning)
        work = private_file(writer.path, ".work")
        shutil.rmtree(work, ignore_errors=True)  # left by a runner that was killed
        work.mkdir()
        stack.callback(shutil.rmtree, work)
        supplies = find_boot_files(writer, work)
        arms = tuple(arm for arm in spec.plan.arms if only in (None, arm.name))
        disk = disk_size(spec.points)
        lab = stack.enter_context(
            open_lab(
                spec.id,
                bench,
                arms,
                spec.driver,
                disk,
                supplies,
                steering.checkpoint,
                wait_behind,
                on_sent,
            )
        )
        # Only now, so that a session daemon that we started is not confined with us.
        stack.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        keep_to_controller(bench)
        yield lab
