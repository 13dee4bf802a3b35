from types import SimpleNamespace

import pytest

from tests.execution.test_targets import SERVICE
from tests.support.local_run import ARMS
from tests.tui.viewer import LARGE, SMALL


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_the_curve_of_a_latency_target_has_both_arms_and_the_target(local_run, view, size):
    run = local_run(SERVICE, arms={name: keys | {"copies": 1} for name, keys in ARMS.items()})
    run.go()
    async with view(SimpleNamespace(path=run.path), size) as viewer:
        await viewer.press("enter", "5")
        await viewer.sees("○ off", "● on", "p99 < 50.0 ms", "by offered requests/s")
        target = viewer.lines.index(viewer.line_with("50.0 ms ┤", "----"))
        above, below = ("".join(x) for x in (viewer.lines[7:target], viewer.lines[target + 1 :]))
        assert "●" in above + below and "○" in below
        await viewer.press("6")
        await viewer.sees("round 1, arm")


async def test_an_arm_of_several_guests_says_how_many(local_run, view):
    run = local_run(arms={"off": ARMS["off"], "on": ARMS["on"] | {"copies": 2}})
    run.go()
    async with view(SimpleNamespace(path=run.path), LARGE) as viewer:
        assert viewer.line_with("size", "2 x 1 vCPU")
