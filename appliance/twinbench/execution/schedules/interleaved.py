"""The arms share one lab, and take turns trial by trial or, where memory is short, boot by boot."""

import contextlib
import time
from collections.abc import Iterator, Sequence

from twinbench.execution.host_watch import refuse_changed_host
from twinbench.execution.lab import open_run_lab
from twinbench.execution.round import Round, gather_turns
from twinbench.execution.steering import Steering
from twinbench.execution.together import prepare_all
from twinbench.machines.protocols import Backend
from twinbench.model.records import Attempt, Trial
from twinbench.store.writer import RunWriter


class Interleaved:
    def __init__(self, writer: RunWriter, steering: Steering, backend: Backend) -> None:
        self._writer, self._steering, self._backend = writer, steering, backend

    @contextlib.contextmanager
    def open(self) -> Iterator[None]:
        writer, arms = self._writer, self._writer.spec.plan.arms
        with open_run_lab(writer, self._steering, self._backend, arms) as self._lab:
            # Since it was queued, or by the update that made it fail.
            refuse_changed_host(writer, self._backend)
            prepare_all(self._lab)
            yield

    def take_unfinished(self) -> None:
        return None

    def measure(self, attempt: Attempt) -> tuple[Sequence[Trial], float]:
        steering = self._steering
        started = time.monotonic() - steering.paused_seconds
        if self._writer.spec.by_boot:
            for arm in attempt.arms:
                Round(self._writer, self._lab.only(arm), steering, attempt).measure()
            trials = gather_turns(self._writer, attempt)
        else:
            trials = Round(self._writer, self._lab, steering, attempt).measure()
        return trials, time.monotonic() - steering.paused_seconds - started
