"""One point's profile in one boot of an arm, gathered over its trials and its copies."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from functools import partial

from twinbench.analysis.work import find_basis
from twinbench.errors import RefusedError
from twinbench.execution.collectors.choice import StartCollector
from twinbench.machines.agent_client import AgentRefusedError, Done
from twinbench.machines.protocols import Machine
from twinbench.machines.replies import REPLY_SECONDS, Counts, Finished, Samples
from twinbench.model.attachments import Profile
from twinbench.model.records import Trial
from twinbench.text import printable
from twinbench.workloads.points import Point

_FOLDED = re.compile(r"^([^;\n]{1,200}(?:;[^;\n]{1,200}){1,256}) (\d{1,12})$", re.MULTILINE)
_READING_SECONDS = 600  # the samples of a long trial, under emulation


class ArmProfile:
    def __init__(self) -> None:
        self.sampled: list[tuple[Samples, float | None]] = []  # each with its operations
        self.counted: list[tuple[dict[str, float], float | None]] = []
        self.sampling: StartCollector = partial(_Sampling, self)
        self.counting: StartCollector = partial(_Counting, self)

    def conclude(self) -> Profile | None:
        if not self.sampled:
            return None
        has_operations = all(operations for _, operations in self.sampled)

        def add_work(operations: list[float | None]) -> float:
            return sum(x or math.nan for x in operations) if has_operations else len(operations)

        stacks: Counter[str] = Counter()
        for samples, _ in self.sampled:
            for stack, count in _FOLDED.findall(printable(samples.stacks)):
                stacks[stack] += int(count)
        events: Counter[str] = Counter()
        for counts, _ in self.counted:
            events.update(counts)
        work = add_work([operations for _, operations in self.counted])
        return Profile(
            stacks=stacks,
            period=self.sampled[0][0].period,
            work=add_work([operations for _, operations in self.sampled]),
            per="operation" if has_operations else "trial",
            counters={name: count / work for name, count in events.items() if work > 0},
        )


class _Sampling:
    def __init__(self, profile: ArmProfile, point: Point, machine: Machine) -> None:
        self._profile, self._point, self._agent = profile, point, machine.agent
        try:
            self._agent.call("start_sampling", Done, REPLY_SECONDS)
        except AgentRefusedError as error:
            raise RefusedError(
                f"An arm's kernel cannot be profiled: {error.message}.",
                "It needs CONFIG_PERF_EVENTS and CONFIG_KALLSYMS.",
            ) from error

    def stop(self, finished: Finished) -> None:
        self._samples = self._agent.call("stop_sampling", Samples, _READING_SECONDS)

    def add_to(self, trial: Trial, found: Mapping[str, float]) -> Trial:
        if not trial.problem:
            self._profile.sampled.append((self._samples, _count_work(self._point, trial, found)))
        return trial


class _Counting:
    """Apart from sampling, whose timer would add exits and cycles of its own."""

    def __init__(self, profile: ArmProfile, point: Point, machine: Machine) -> None:
        self._profile, self._point, self._machine = profile, point, machine
        machine.agent.call("start_hardware_counters", Done, REPLY_SECONDS)
        self._exits = machine.read_exits()

    def stop(self, finished: Finished) -> None:
        exits, agent = self._machine.read_exits(), self._machine.agent
        self._counts = agent.call("stop_hardware_counters", Counts, REPLY_SECONDS).counts
        if exits is not None and self._exits is not None:
            self._counts["vm_exits"] = exits - self._exits

    def add_to(self, trial: Trial, found: Mapping[str, float]) -> Trial:
        if not trial.problem:
            self._profile.counted.append((self._counts, _count_work(self._point, trial, found)))
        return trial


def _count_work(point: Point, trial: Trial, found: Mapping[str, float]) -> float | None:
    """A trial of fixed length takes the same CPU time however slow it is, so this divides it."""
    definition = point.definition
    operations = found.get(definition.trial.operations or "operations")
    if operations is None and find_basis(definition.primary) == "throughput":
        operations = trial.metrics.get(definition.primary.name, 0) * trial.elapsed
    return operations if operations and 1e-30 < operations < 1e30 else None
