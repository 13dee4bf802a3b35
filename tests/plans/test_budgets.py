"""Every shipped plan, with its default budget and the real stopping rule, on unchanged arms."""

import math
import random
from statistics import fmean

import pytest

from tests.support.deltas import delta_of, trials_of
from tests.support.runs import make_spec
from twinbench import paths
from twinbench.analysis.rows import judge_rows
from twinbench.analysis.stopping import points_due
from twinbench.machines.protocols import Fit
from twinbench.model.records import DeltaKey
from twinbench.model.status import Status
from twinbench.planning.budget import fit_budget
from twinbench.service.plans import open_plan
from twinbench.workloads.definition import SCALES

PLANS = sorted(path.stem for path in paths.SHIPPED_PLANS.glob("*.toml"))
BOOT_NOISE, TRIAL_NOISE = 0.01, 0.03


class SimulatedRun:
    def __init__(self, spec, seed):
        self.spec, self._gauss = spec, random.Random(seed).gauss
        fit = Fit(spec.plan, None, spec.host, 0, {x.name: 10 for x in spec.plan.arms}, set(), [])
        _, budget, outlook, _ = fit_budget(fit, spec.points, None, None)
        self._status, self._pace = Status(state="running", budget=budget), outlook.round_seconds
        self._rounds, self._deltas = [], {}

    def play(self):
        while points := points_due(self.spec, self._status, self._rounds, self._deltas):
            self._rounds.append(self._pace * len(points) / len(self.spec.points))
            for point in points:
                self._measure(point)
        return [row.judgement for row in judge_rows(self.spec, self._deltas, None, secondary=False)]

    def _measure(self, point):
        plan, noise = self.spec.plan, math.hypot(BOOT_NOISE, TRIAL_NOISE / point.sizing.trials**0.5)
        for metric in point.definition.judged:
            trials = {arm.name: trials_of(math.exp(self._gauss(0, noise))) for arm in plan.arms}
            for pair in plan.comparisons:
                key = DeltaKey(point.index, metric.name, pair.control, pair.arm)
                delta = delta_of(trials[pair.control], trials[pair.arm])
                self._deltas.setdefault(key, {})[len(self._rounds)] = delta


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("name", PLANS)
def test_four_in_five_unchanged_comparisons_end_as_the_same(name, scale):
    plan_file = open_plan(name)
    spec, _ = make_spec("a1b2c3d4", plan_file.folder, plan_file, scale=scale)
    found = [
        each for seed in range(-(-40 // spec.family)) for each in SimulatedRun(spec, seed).play()
    ]
    same = fmean(each.verdict == "same" for each in found)
    print(f"\n{name} {scale}: {same:.0%} same, {fmean(x.rounds for x in found):.0f} rounds")
    assert same >= 0.8
