"""Bisections whose process runs here, with made-up trials in place of each runner."""

import contextlib
import random

from twinbench.analysis.deltas import find_deltas
from twinbench.model.host import HostFacts
from twinbench.model.records import Trial
from twinbench.model.status import Failure, Fault
from twinbench.service import bisecting, building, starting
from twinbench.service.bisector import run_bisection
from twinbench.store.writer import RunWriter


def plan_of(costs, workloads='"compute"'):
    arms = "".join(
        f"arms.c{at}.env = {{COST = '{cost}', AT = {at}}}\n" for at, cost in enumerate(costs)
    )
    return f'title = "Which one?"\n{arms}workloads = [{workloads}]\n'


class Runners:
    """An arm's COST is its time in `compute`. `ending` says how a run ends before its time."""

    def __init__(self, monkeypatch):
        self.unbootable, self.failing, self.runs = set(), set(), []
        self.limited = 0
        self.cost = lambda arm: float(arm.env["COST"])
        self.ending = lambda _writer: None
        self._random = random.Random(1)
        monkeypatch.setattr(building, "take_turn", lambda *_: contextlib.nullcontext())
        monkeypatch.setattr(starting, "spawn_runner", self)
        monkeypatch.setattr(
            bisecting,
            "spawn_detached",
            lambda _, file, __, reboot: run_bisection(file, bool(reboot)),
        )

    def __call__(self, run_file, _lock, *_places):
        self.runs.append(run_file.stem)
        with RunWriter(run_file) as writer:
            if dead := next(
                (x.name for x in writer.spec.plan.arms if x.name in self.unbootable), None
            ):
                fault = Fault(
                    time=0, round=1, kind="panicked", cause=f"Arm {dead} panicked", arm=dead
                )
                writer.update(
                    state="failed", faults=(fault,), failure=Failure(message=fault.cause, arm=dead)
                )
                return
            while (points := writer.points_due()) and not (state := self.ending(writer)):
                self._add_round(writer, points)
            failure = Failure(message="libvirt is gone.") if points and state == "failed" else None
            writer.update(state=state if points else "finished", failure=failure)

    def _add_round(self, writer, points):
        attempt = writer.begin_attempt(len(writer.round_seconds()) + 1, [], HostFacts())
        for point in points:
            for arm in writer.spec.plan.arms:
                level = self.cost(arm) if point.workload == "compute" else 1
                level *= self._random.gauss(1, 0.003)
                problem = "it crashed" if arm.name in self.failing else None
                for number in range(point.sizing.trials):
                    metrics = {"time": level * self._random.gauss(1, 0.001)}
                    writer.add_trial(
                        attempt,
                        Trial(
                            point.index,
                            arm.name,
                            number,
                            False,
                            0,
                            1,
                            metrics,
                            problem,
                            self.limited,
                        ),
                    )
        writer.complete_attempt(attempt, 30, find_deltas(writer.spec, writer.trials(attempt), True))
