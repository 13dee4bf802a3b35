"""Plans of earlier releases keep their meaning. NAME.json is how that release read NAME.toml."""

import json
from pathlib import Path

import pytest

from tests.support.lasting import assert_still_holds
from twinbench.plan.reader import read_plan
from twinbench.workloads.expansion import expand

FOLDER = Path(__file__).with_name("formats")
NEW_COUNTERS = {"core_imbalance"}  # the runner adds them, whatever a plan says


def meaning(name):
    """Without the definitions of shipped workloads, which may change."""
    plan = read_plan((FOLDER / f"{name}.toml").read_bytes(), name)
    points = [
        point.model_dump(mode="json", include=None if point.workload == "job" else {"label"})
        for point in expand(plan, FOLDER, "standard").points
    ]
    for definition in (point["definition"] for point in points if "definition" in point):
        definition["metrics"] = [x for x in definition["metrics"] if x["name"] not in NEW_COUNTERS]
    return {"plan": plan.model_dump(mode="json", exclude={"workloads"}), "points": points}


@pytest.mark.parametrize("name", ["1-arms", "1-factors"])
def test_a_plan_means_what_it_meant(name, tmp_path, monkeypatch):
    monkeypatch.setenv("TWINBENCH_HOME", str(tmp_path))
    then = json.loads((FOLDER / f"{name}.json").read_text())
    if "max_rounds" not in (FOLDER / f"{name}.toml").read_text():
        then["plan"]["stop"]["max_rounds"] = None  # a plan that sets no cap leaves it to the run
    assert_still_holds(meaning(name), then)
