"""How busy the driver was: with the load generator, with back ends and with its own kernel."""

from collections.abc import Mapping

from twinbench.machines.agent_client import Done
from twinbench.machines.protocols import Machine
from twinbench.machines.replies import REPLY_SECONDS, Finished, Load
from twinbench.model.records import Trial
from twinbench.workloads.points import Point

_STEPS = 5  # in a trial
_SHORTEST_STEP = 0.05  # the kernel gives a CPU's time in hundredths of a second


class DriverLoad:
    def __init__(self, point: Point, machine: Machine) -> None:
        self._agent, step = machine.agent, max(point.sizing.seconds / _STEPS, _SHORTEST_STEP)
        self._agent.call("start_watching", Done, REPLY_SECONDS, step=step)

    def stop(self, finished: Finished) -> None:
        self._share = self._agent.call("stop_watching", Load, REPLY_SECONDS).share

    def add_to(self, trial: Trial, found: Mapping[str, float]) -> Trial:
        return trial if self._share is None else trial.with_load("driver", self._share)
