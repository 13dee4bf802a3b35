"""An arm's system calls. Counting slows them, so this collector gets a trial of its own."""

import contextlib
from collections.abc import Mapping

from twinbench.machines.agent_client import AgentRefusedError, Done
from twinbench.machines.protocols import Machine
from twinbench.machines.replies import REPLY_SECONDS, Count, Finished
from twinbench.model.records import Trial
from twinbench.workloads.counters import SYSTEM_CALLS
from twinbench.workloads.points import Point


class SystemCalls:
    def __init__(self, point: Point, machine: Machine) -> None:
        self._agent, self._counting, self._count = machine.agent, False, 0.0
        with contextlib.suppress(AgentRefusedError):  # a kernel without tracepoints
            self._agent.call("start_counting", Done, REPLY_SECONDS)
            self._counting = True

    def stop(self, finished: Finished) -> None:
        if self._counting:
            self._count = self._agent.call("stop_counting", Count, REPLY_SECONDS).count

    def add_to(self, trial: Trial, found: Mapping[str, float]) -> Trial:
        if self._counting and trial.elapsed:
            return trial.with_metrics({SYSTEM_CALLS.name: self._count / trial.elapsed})
        return trial
