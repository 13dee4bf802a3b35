from tests.support.bisecting import Runners, plan_of
from tests.tui.viewer import SMALL, Viewer
from twinbench.model.requests import RunOptions
from twinbench.service.bisecting import prepare_bisection, start_bisection
from twinbench.service.plans import open_plan
from twinbench_tui.app import TwinbenchApp
from twinbench_tui.bisection import BisectionScreen


async def test_it_shows_the_steps_and_the_answer_and_opens_a_steps_run(
    host, hurry, save_plan, monkeypatch
):
    Runners(monkeypatch).unbootable.add("c4")
    save_plan("row", plan_of([1] * 6 + [1.3] * 4))
    asked = prepare_bisection(open_plan("row"), RunOptions(), None, ["twinbench"])
    file = start_bisection(asked, anew=False, allow_reboot=False, progress=None)
    async with TwinbenchApp(BisectionScreen(file)).run_test(size=SMALL) as pilot:
        viewer = Viewer(pilot)
        await viewer.sees("Which one?", "The first bad arm is c6.", "x c4: it does not run")
        assert "worse" in viewer.line_with("confirm", "c6 vs c5")
        assert viewer.line_with("% ┤", "B") and viewer.line_with("c0", "c5", "c9")
        await viewer.press("enter")
        await viewer.sees("step 1: c9 against c0")
        await viewer.press("escape")
        await viewer.sees("The first bad arm")
