"""An order to a run that has no runner. It starts again if the order asks for rounds."""

from pathlib import Path

from twinbench.build.boot_files import find_stored_image
from twinbench.errors import InputError
from twinbench.execution.host_watch import refuse_changed_host
from twinbench.execution.orders import record_order
from twinbench.execution.queueing import take_places
from twinbench.host.secrets import read_secrets
from twinbench.machines.registry import open_backend
from twinbench.model.requests import Order
from twinbench.model.spec import Pending
from twinbench.model.status import Activity
from twinbench.progress import Progress
from twinbench.service.starting import fit_pending, hand_over
from twinbench.store.ownership import owning
from twinbench.store.space import refuse_full_disk
from twinbench.store.writer import RunWriter


def steer_ended_run(run_file: Path, order: Order, progress: Progress | None) -> None:
    if order.command == "extend":
        order = Order("resume", order.rounds)
    with owning(run_file) as lock:
        refuse_full_disk(run_file)
        with RunWriter(run_file) as writer:
            writer.check_integrity()
            if order.command != "resume" and not order.rounds:
                record_order(writer, order)
                return
            _reopen(writer, order)
        with take_places(writer.spec) as places:
            hand_over(run_file, lock, writer.spec, places, progress)


def _reopen(writer: RunWriter, order: Order) -> None:
    spec = writer.spec
    if order.rounds is None and writer.status().state == "finished":
        raise InputError(
            f"Run {spec.id} has finished.",
            f"Add rounds with `twinbench resume {spec.id} --rounds 4`.",
        )
    read_secrets(spec.plan)
    if isinstance(spec.origin, Pending):
        fit_pending(writer, spec.origin)
    elif order.rounds or writer.points_due():
        if spec.built:
            find_stored_image(spec.built)
        refuse_changed_host(writer, open_backend(spec.measured.host.uri))
    writer.discard_unfinished("the runner was killed")
    record_order(writer, order)
    writer.update(state="running", failure=None, activity=Activity())
