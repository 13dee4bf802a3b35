"""make check-replay, without its guests."""

import pytest
import tomlkit

from tests.replay.check import ARMS, WORKLOADS, meets_targets, under_recorder
from twinbench.plan.reader import read_plan
from twinbench.workloads.expansion import expand


def test_each_workload_can_be_put_under_the_recorder(tmp_path):
    workloads = [under_recorder(tmp_path, name) for name in WORKLOADS]
    plan = read_plan(tomlkit.dumps({"arms": ARMS, "workloads": workloads}), "plan")
    expansion = expand(plan, tmp_path, "smoke")
    assert tuple(point.workload for point in expansion.points) == WORKLOADS
    assert all(f"{point.folder}/recorder.py" in expansion.files for point in expansion.points)


def row(better, change, low=None, high=None):
    return {"better": better, "change_pct": change, "low_pct": low, "high_pct": high}


@pytest.mark.parametrize(
    ("real", "played", "met"),
    [
        (row("lower", 10, 9, 11), 14.9, True),
        (row("lower", 10, 9, 11), 4.9, False),
        (row("lower", 100, 70, 140), 135, True),
        (row("lower", 100), 135, False),
        (row("higher", -50, -60, -40), 145, True),  # half the rate is twice the time
        (row("higher", -50, -60, -40), 50, False),
        (row("lower", 10, 9, 11), None, False),
    ],
)
def test_a_cost_must_be_within_5_points_or_in_the_real_interval(real, played, met):
    assert meets_targets(real, row("lower", played), {"system_cpu_match": 100}) == (True, met)


@pytest.mark.parametrize(("match", "met"), [(74, False), (75, True), (126, False), (None, False)])
def test_kernel_time_must_be_within_a_quarter_of_the_recorded(match, met):
    same = row("lower", 10)
    assert meets_targets(same, same, {"system_cpu_match": match}) == (met, True)
