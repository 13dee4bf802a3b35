import os

import pytest

from tests.support.runs import make_host
from twinbench.model.placement import Placement
from twinbench_tui.tasks import in_background

CPUS = os.sched_getaffinity(0)


@pytest.mark.skipif(len(CPUS) < 2, reason="needs a CPU to spare")
async def test_the_viewer_makes_way_for_a_live_run_yet_new_runs_get_every_cpu(make_run, home):
    spare, *others = sorted(CPUS)
    placement = Placement(arms=tuple(others), driver=tuple(others), controller=(spare,))
    make_run(bench=make_host(placement=placement))
    seen = []
    async with home() as viewer:
        await viewer.until(lambda: os.sched_getaffinity(0) == {spare})
        screen = viewer.app.screen
        in_background(screen, lambda: os.sched_getaffinity(0), seen.append, whole_host=True)
        await viewer.until(lambda: seen == [CPUS])


async def test_an_unexpected_error_in_a_worker_is_shown_and_ends_nothing(home):
    async with home() as viewer:
        in_background(viewer.app.screen, lambda: {}["[/odd]"], print)
        await viewer.sees("KeyError('[/odd]')", "Plans")
