"""What ends an attempt at a round: each fault is stored, and only so many are borne."""

import time
from collections.abc import Iterable

from twinbench.errors import FaultError, MachineError
from twinbench.model.status import Fault
from twinbench.store.writer import RunWriter

_ATTEMPTS = 3  # at one round
_CRASHES = 2  # of one point in one round, before it is dropped


class Retries:
    """A run that is resumed gets its attempts afresh."""

    def __init__(self, writer: RunWriter, blamed: Iterable[int | None]) -> None:
        self._writer = writer
        self.blamed = list(blamed)  # for each fault of this round, its point if one is to blame

    def bear(self, error: FaultError, points: int = 1) -> None:
        """Raises `error` again unless its round, of that many `points`, is worth another try."""
        writer, fault = self._writer, self._store(error)
        culprit = fault.point if fault.own and points > 1 else None
        self.blamed.append(culprit)
        count = self.blamed.count(culprit)
        if not error.may_pass or (culprit is None and count == _ATTEMPTS):
            raise error
        booted = writer.latest_boots()
        if fault.own and fault.point is None and not (fault.arm in booted if fault.arm else booted):
            raise error  # a machine that has never booted will not boot the next time either
        writer.add_event("warning", f"Round {fault.round} was started again: {fault.cause}.")
        if culprit is not None and count == _CRASHES:
            reason = f"it took a guest down {_CRASHES} times ({fault.cause})"
            writer.update(dropped=writer.status().dropped | {culprit: reason})

    def _store(self, error: FaultError) -> Fault:
        """And discard the round under way."""
        writer, status = self._writer, self._writer.status()
        arm, console = (error.arm, error.console) if isinstance(error, MachineError) else (None, "")
        fault = Fault(
            time=time.time(),
            round=len(writer.round_seconds()) + 1,
            kind=error.kind,
            cause=error.cause,
            arm=arm,
            point=status.activity.point if writer.running_attempt() else None,
            console=console,
        )
        writer.discard_unfinished(error.message)
        writer.update(faults=(*status.faults, fault))
        return fault
