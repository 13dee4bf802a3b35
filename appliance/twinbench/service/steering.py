"""Orders to runs, live or not. What starts a runner is imported late: viewers seldom need it."""

import contextlib
import time
from collections.abc import Sequence
from pathlib import Path

from twinbench.errors import InputError, TwinbenchError
from twinbench.execution.control import send_order
from twinbench.machines.address import is_ssh
from twinbench.model.requests import Order
from twinbench.model.spec import Pending, Spec
from twinbench.model.status import LIVE_STATES, Status
from twinbench.progress import Progress
from twinbench.service.consent import require_consent
from twinbench.service.group import at_once, open_runs
from twinbench.store.ownership import is_owned
from twinbench.store.reader import Run
from twinbench.text import suggest

_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 5


def applies_to(order: Order, status: Status) -> bool:
    """An order to several hosts passes over those on which it has nothing to do."""
    if order.command == "resume":
        return order.rounds is not None or status.state not in ("running", "finished")
    if order.command in ("stop", "interrupt"):
        return status.state in LIVE_STATES
    return order.command != "pause" or status.state == "running"


def steer(
    run_files: Sequence[Path], order: Order, progress: Progress | None = None
) -> dict[str, TwinbenchError]:
    """Returns the hosts that did not take the order, each with the reason. One alone raises."""
    with open_runs(run_files) as runs:
        for run in runs:
            _refuse_order(run, order)
        due = {run.spec.host_name: run.path for run in runs if applies_to(order, run.status())}
        if order.command in ("resume", "extend") or order.rounds:
            ended = [x.spec for x in runs if x.path in due.values() and not is_owned(x.path)]
            _require_leave(ended, order.allow_reboot)
    if len(run_files) == 1:
        _steer_run(run_files[0], order, progress)
        return {}
    answers = at_once(lambda run_file: _steer_run(run_file, order, None), list(due.values()))
    return {name: error for name, error in zip(due, answers, strict=True) if error}


def _require_leave(ended: Sequence[Spec], given: bool) -> None:
    """Leave holds for all the runs, so it must name a machine that was never reached too."""
    if rebooted := [uri for spec in ended if spec.host for uri in spec.host.rebooted]:
        unseen = (spec.origin.uri for spec in ended if isinstance(spec.origin, Pending))
        require_consent([*rebooted, *filter(is_ssh, unseen)], given)


def steer_and_wait(
    run_files: Sequence[Path], order: Order, progress: Progress | None = None
) -> dict[str, TwinbenchError]:
    """As `steer`, but it returns once the order has taken effect."""
    refusals = steer(run_files, order, progress)
    with open_runs(run_files) as runs:
        for run in (run for run in runs if run.spec.host_name not in refusals):
            _wait_for_effect(run, order)
    return refusals


def _wait_for_effect(run: Run, order: Order) -> None:
    """A run may also end first."""

    def is_pending(status: Status) -> bool:
        if order.command in ("skip", "unskip"):  # a runner that is busy takes it later
            skipped = order.workload in status.skipped
            return skipped != (order.command == "skip") and time.monotonic() < deadline
        if order.command in ("pause", "resume"):
            return (status.state == "paused") != (order.command == "pause")
        return order.command in ("stop", "interrupt")

    deadline = time.monotonic() + _PATIENCE_SECONDS
    while run.is_live() and is_pending(run.status()):
        time.sleep(_POLL_SECONDS)


def tell_if_live(run_file: Path, order: Order) -> None:
    with contextlib.suppress(TwinbenchError):  # it has ended meanwhile, or is someone else's
        send_order(run_file, order)


def wait_for_runner(run_file: Path) -> None:
    """Until it has let go of the run, so that the next command finds it free."""
    while is_owned(run_file):
        time.sleep(_POLL_SECONDS)


def _steer_run(run_file: Path, order: Order, progress: Progress | None) -> None:
    if is_owned(run_file) or order.command in ("pause", "stop", "interrupt"):
        send_order(run_file, order)
    else:
        from twinbench.service.resuming import steer_ended_run

        steer_ended_run(run_file, order, progress)


def _refuse_order(run: Run, order: Order) -> None:
    name, workload = run.path.stem, order.workload
    if run.spec.imported:
        raise InputError(
            f"Run {run.spec.id} was imported, so twinbench cannot measure more of it.",
            "Measure more rounds where these came from, and import them all together.",
        )
    names = dict.fromkeys(point.workload for point in run.spec.points)
    if order.command == "skip" and names.keys() - set(run.status().skipped) == {workload}:
        hint = f"To end the run, stop it: twinbench stop {name}"
        raise InputError(f"{workload} is the only workload left.", hint)
    if workload is not None and workload not in names:
        raise InputError(f"Run {name} has no workload '{workload}'.", suggest(workload, names))
