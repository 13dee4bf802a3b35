"""What ends an attempt at a round: each is stored, and only so many are borne."""

import time

from twinbench.errors import FaultError, MachineError
from twinbench.model.status import Fault
from twinbench.store.writer import RunWriter

ATTEMPTS = 3  # at one round
_FATAL_VISITS = 2  # in one round, before a point is dropped


class Retries:
    """Of one runner, so a resumed run gets its attempts afresh."""

    def __init__(self, writer: RunWriter) -> None:
        self._writer = writer
        self._culprits: list[tuple[int, int | None]] = []  # round, and the point to blame

    def bear(self, error: FaultError, points: int = 1) -> None:
        """Raises `error` again unless its round, of that many `points`, is worth another try."""
        writer, fault = self._writer, store_fault(self._writer, error)
        culprit = fault.point if fault.own and points > 1 else None
        self._culprits.append((fault.round, culprit))
        count = self._culprits.count((fault.round, culprit))
        if not error.may_pass or (culprit is None and count == ATTEMPTS):
            raise error
        if fault.own and fault.point is None and not writer.latest_boots():
            raise error  # guests that have never booted will not boot the next time either
        warn_of_retry(writer, fault)
        if culprit is not None and count == _FATAL_VISITS:
            reason = f"it took a guest down {_FATAL_VISITS} times ({fault.cause})"
            writer.update(dropped=writer.status().dropped | {culprit: reason})


def store_fault(writer: RunWriter, error: FaultError) -> Fault:
    """And discard the round under way."""
    arm, console, cause = None, "", error.message.partition(". The end")[0].rstrip(".")
    if isinstance(error, MachineError):
        titles = {f"Arm {each.name}": each.name for each in writer.spec.plan.arms}
        arm, console = titles.get(error.guest), error.console
    elif cause.startswith("Cannot reach "):
        cause = cause.partition(": ")[0]  # ssh goes on to name addresses that no report can redact
    status = writer.status()
    fault = Fault(
        time=time.time(),
        round=len(writer.round_seconds()) + 1,
        kind=error.kind,
        cause=cause,
        arm=arm,
        point=status.activity.point if writer.running_attempt() else None,
        console=console,
    )
    writer.discard_unfinished(error.message)
    writer.update(faults=(*status.faults, fault))
    return fault


def warn_of_retry(writer: RunWriter, fault: Fault) -> None:
    writer.add_event("warning", f"Round {fault.round} was started again: {fault.cause}.")
