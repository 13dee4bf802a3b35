import itertools
import time

import pytest

from tests.support.runs import EIGHT_ARMS
from tests.tui.viewer import LARGE, SMALL
from twinbench.model.records import Trial
from twinbench.stats.delta import MAX_VALUE, Limit

SWEEP = """
arms = {off.cmdline = "pti=off", on.cmdline = "pti=on"}
workloads = [{name = "syscall-rate", rate = [100, 1000, 10000], working_set = ["4KiB", "1MiB"]}]
"""


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_each_view_draws_the_selected_comparison(make_run, view, size):
    run = make_run(SWEEP, effects={"syscall-rate": 0.3})
    run.add_rounds(7)
    async with view(run, size) as viewer:
        await viewer.press("down", "enter")
        await viewer.sees("working_set=1MiB", "○ off", "● on", "by round")
        chart = [line for line in viewer.lines if "┤" in line]
        assert "●" in chart[0] + chart[1] and "○" not in chart[0]
        await viewer.press("right")
        await viewer.sees("median 1.5", "median 1.9", "█")
        await viewer.press("3")
        await viewer.sees("so far", "the ends of its interval")
        assert viewer.line_with(" 2 ", "none yet", "undecided")
        assert viewer.line_with(" 7 ", " to +3", "worse", "●")
        await viewer.press("4")
        await viewer.sees("metric", "verdict")
        await viewer.press("5")
        await viewer.sees("by rate", "10000")
        await viewer.press("space")
        await viewer.sees("by working_set", "4KiB")
        await viewer.press("[")
        await viewer.sees("working_set=4KiB")
        await viewer.press("escape")
        await viewer.sees("Comparisons")


async def test_it_follows_a_live_run_from_before_its_first_trial(make_run, view):
    run = make_run()
    async with view(run) as viewer:
        await viewer.press("enter")
        for key, words in zip(
            "2345671",
            ["No valid", "No round", "metric", "no sweep", "No trial", "No console", "No valid"],
            strict=True,
        ):
            await viewer.press(key)
            await viewer.sees(words)
        run.begin_round()
        run.measure(0, trials=2, problems={"on": "wrong output"})
        await viewer.sees("x 2 invalid", "~1")


async def test_output_and_consoles_are_shown_as_text(make_run, view):
    run, odd = make_run(), "[b]bold[/x]\x1b[2J\x07 said"
    run.begin_round()
    run.writer.add_trial(1, Trial(0, "on", 0, False, time.time(), 1, {}, "it broke", output=odd))
    for guest in ("off", "on", "(driver)"):
        run.writer.set_console(1, guest, "noise\n" * 100 + f"{odd} {guest}")
    run.end("failed")
    async with view(run) as viewer:
        await viewer.press("enter")
        await viewer.sees("No valid trial")
        await viewer.press("6")
        await viewer.sees("[b]bold[/x] said", "invalid: it broke", "its round was discarded")
        await viewer.press("7")
        await viewer.sees("[b]bold[/x] said off")
        await viewer.press("space", "space")
        await viewer.sees("said (driver)")


async def test_an_interaction_has_its_own_rounds(make_run, view):
    run = make_run(f'{EIGHT_ARMS}workloads = [{{name = "syscall", trials = 2}}]')
    run.add_rounds(2)
    async with view(run) as viewer:
        await viewer.press("end", "enter", "3")
        await viewer.sees("syscall interaction", "so far")
        assert viewer.line_with(" 2 ", "none yet")


async def test_the_warnings_open_from_here_too(make_run, view):
    run = make_run()
    run.writer.add_event("warning", "The host is busy.")
    async with view(run) as viewer:
        await viewer.press("enter")
        await viewer.sees("1 Trials")
        await viewer.press("w")
        await viewer.sees("Warnings", "The host is busy.")


async def test_the_most_extreme_numbers_that_a_guest_may_report_are_drawn(make_run, view):
    run = make_run(SWEEP)
    extremes = itertools.cycle([MAX_VALUE, 1 / MAX_VALUE, 1 / MAX_VALUE, 1, MAX_VALUE])
    for attempt in range(1, 7):
        run.begin_round()
        for point in run.spec.points[:2]:
            for number, arm in itertools.product(range(point.sizing.trials), ("off", "on")):
                metrics = {metric.name: next(extremes) for metric in point.definition.metrics}
                run.writer.add_trial(attempt, Trial(point.index, arm, number, False, 0, 1, metrics))
        run.complete_round()
    async with view(run) as viewer:
        for key, shown in {
            "enter": "by round",
            "2": "median",
            "3": "so far",
            "5": "by rate",
        }.items():
            await viewer.press(key)
            await viewer.sees(shown)


async def test_a_trials_output_comes_with_how_busy_the_machines_were(make_run, view):
    run = make_run()
    add_trial = run.writer.add_trial

    def saturate(attempt, trial):
        trial = trial.with_load("arm", 0.8).with_load("driver", 0.97)
        add_trial(attempt, trial._replace(limited=Limit.DRIVER))

    run.writer.add_trial = saturate
    run.add_rounds(4)
    async with view(run, LARGE) as viewer:
        await viewer.sees("driver saturated: only a lower bound")
        await viewer.press("enter", "6")
        await viewer.sees("busiest CPU: arm 80%, driver 97%; limited by driver")
