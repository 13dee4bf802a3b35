"""A runner's whole life: whatever happens in between, the run's file ends in a true state."""

import logging
from contextlib import AbstractContextManager, nullcontext

from twinbench.errors import Rebooting, RunEnded, StoreError, TwinbenchError
from twinbench.execution.lab import hold_host
from twinbench.execution.loop import run_rounds
from twinbench.execution.schedules.by_boot import ByBoot
from twinbench.execution.schedules.interleaved import Interleaved
from twinbench.execution.steering import Steering
from twinbench.machines.registry import open_backend
from twinbench.model.status import Activity, Failure, State
from twinbench.store.ownership import private_file
from twinbench.store.space import space_in_reserve
from twinbench.store.writer import RunWriter

log = logging.getLogger(__name__)


def run_job(
    writer: RunWriter, steering: Steering, turn: AbstractContextManager[None] | None = None
) -> bool:
    """False if the run goes on after a reboot of this machine."""
    try:
        with space_in_reserve(writer.path), turn or nullcontext():
            backend = open_backend(writer.spec.measured.host.uri)
            schedule = ByBoot if writer.spec.reboots_host else Interleaved
            with hold_host(writer, steering, backend):
                run_rounds(writer, steering, schedule(writer, steering, backend))
    except Rebooting:
        return False
    except Exception as error:
        end_run(writer, steering, error)
    else:
        end_run(writer, steering, None)
    return True


def end_run(writer: RunWriter, steering: Steering, error: Exception | None) -> None:
    state: State = "failed" if error else "finished"
    failure = None
    if isinstance(error, RunEnded):
        state = error.state
    elif isinstance(error, TwinbenchError):
        failure = Failure.of(error)
    elif error:
        log.error("the runner crashed", exc_info=error)
        failure = Failure(
            message=f"The runner met an error that it does not expect: {error!r}",
            hint=f"Report it with {private_file(writer.path, '.log')}. Completed rounds are kept.",
        )
    steering.take_orders()
    writer.discard_unfinished(failure.message if failure else f"the run was {state}")
    try:
        writer.update(state=state, failure=failure, activity=Activity())
        writer.flush()
    except StoreError as unstored:  # on a full disk, what was written stays in SQLite's log
        log.warning("%s", unstored.message)
