import re

import pytest

from tests.support.runs import EIGHT_ARMS, PAIR, SIXTY_POINTS
from tests.tui.viewer import LARGE, SMALL

SIXTY_PAIRS = 'arms.off.cmdline = "pti=off"\narms.on.cmdline = "pti=on"' + SIXTY_POINTS


async def test_the_first_trials_give_numbers_that_look_provisional(make_run, view):
    run = make_run(effects={"syscall": 0.5}, noise=0)
    async with view(run) as viewer:
        assert viewer.text.count("waiting") == 3
        assert "intervals from round 4" in viewer.text
        run.begin_round()
        run.measure(0, trials=2)
        await viewer.sees("provisional", "▶ syscall")
        row = viewer.line_with("provisional")
        assert re.search(r"▶ syscall +1\.50 us +2\.25 us +~\+50\.0% .*○", row)
        assert viewer.style_of("~+50.0%").italic


async def test_a_complete_round_counts_but_decides_nothing(make_run, view):
    run = make_run(effects={"syscall": 0.5}, noise=0)
    run.add_rounds(1)
    async with view(run) as viewer:
        assert re.search(r" \+50\.0% .*○ +undecided", viewer.line_with("2.25 us"))
        assert "~" not in viewer.text


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_each_row_gives_its_verdict_in_words_with_a_bar_and_rounds(make_run, view, size):
    run = make_run(effects={"syscall": 0.5, "context-switch": -0.2}, noise=0)
    run.add_rounds(6)
    async with view(run, size) as viewer:
        assert re.search(r"\+50\.0% .*│.*●.* worse +▄{6}", viewer.line_with("2.25 us"))
        assert re.search(r"-20\.0% .*●.*│.* better", viewer.line_with("context-switch"))
        assert re.search(r"\+0\.0% .* same", viewer.line_with("compute"))
        assert "1 worse, 1 better, 1 same" in viewer.text
        assert re.search(r"\+49\.\d% to \+50\.\d%", viewer.line_with("lower is better"))


@pytest.mark.parametrize("width", [80, 100, 125, 171])
async def test_a_long_unit_cuts_no_name_or_number(make_run, view, width):
    run = make_run(PAIR.replace("compute", "bind"))
    run.add_rounds(5)
    async with view(run, (width, 36)) as viewer:
        for name in ("context-switch", "bind"):
            assert "…" not in viewer.line_with(name, "●")


async def test_an_interaction_has_a_row_of_its_own(make_run, view):
    plan = EIGHT_ARMS.rpartition("factors.cpus")[0] + 'workloads = [{name = "syscall"}]'
    run = make_run(plan, effects=lambda _, arm: 0.4 * (arm.name == "on/large"), noise=0)
    run.add_rounds(6)
    async with view(run) as viewer:
        assert re.search(r"\+40\.0% .* differs", viewer.line_with("on/large : on/small"))


async def test_a_dropped_point_says_so(make_run, view):
    run = make_run()
    run.writer.update(dropped={2: "tb-micro is missing"})
    async with view(run) as viewer:
        assert viewer.line_with("compute", "│", "dropped")
        await viewer.sees("tb-micro is missing")


async def test_sixty_points_are_grouped_and_the_last_can_be_reached(make_run, view):
    run = make_run(SIXTY_PAIRS)
    run.add_rounds(1)
    async with view(run) as viewer:
        await viewer.sees("syscall-rate by rate, working_set", "100, 4KiB")
        await viewer.press("end")
        await viewer.sees("3000000, 64MiB", "rate=3000000 working_set=64MiB")
        await viewer.press("home")
        await viewer.sees("syscall-rate by rate, working_set")


async def test_eight_arms_at_sixty_points_leave_room_for_rows(make_run, view):
    run = make_run(EIGHT_ARMS + SIXTY_POINTS)
    run.add_rounds(1)
    run.writer.add_event("warning", "The host is on battery.")
    async with view(run) as viewer:
        assert viewer.text.count("undecided") >= 5
        await viewer.press("pagedown", "pagedown")
        await viewer.sees("working_set=64KiB")


async def test_the_cursor_stays_on_its_row_as_numbers_arrive(make_run, view):
    run = make_run()
    async with view(run) as viewer:
        await viewer.press("j")
        run.add_rounds(1)
        await viewer.sees("context-switch · time, lower is better · 1 round")


@pytest.mark.parametrize(("effect", "word"), [(0, " GO "), (0.12, " NO-GO ")])
async def test_the_screen_opens_with_the_decision_and_the_worst_case(make_run, view, effect, word):
    run = make_run(effects={"syscall": effect}, noise=0)
    async with view(run) as viewer:
        assert "NOT DECIDED" in viewer.lines[1]
        run.add_rounds(8)
        await viewer.until(lambda: word in viewer.lines[1])
        assert re.search(r"At worst (0|12)\.\d% slower", viewer.lines[1])


async def test_the_filter_narrows_the_rows_and_takes_keys_as_text(make_run, view, sent):
    async with view(make_run()) as viewer:
        await viewer.press("slash", *"comp", "enter")
        await viewer.sees("1 of 3", "compute ·")
        assert "syscall" not in viewer.text
        await viewer.press("slash", *"sq")
        await viewer.sees("Nothing matches")
        await viewer.press("escape")
        await viewer.sees("syscall", "context-switch")
        assert sent == []


async def test_the_table_is_fitted_again_when_the_terminal_is_resized(make_run, view):
    run = make_run(PAIR)
    run.add_rounds(5)
    async with view(run) as viewer:
        await viewer.pilot.resize_terminal(*LARGE)
        await viewer.sees("this round", "console=ttyS0")
        await viewer.pilot.resize_terminal(12, 4)
        await viewer.pilot.resize_terminal(*SMALL)
        await viewer.until(lambda: "verdict" in viewer.text and "this round" not in viewer.text)


async def test_at_120_columns_every_row_has_its_interval_in_numbers(make_run, view):
    run = make_run(effects={"syscall": 30, "context-switch": -0.2}, noise=0)
    run.add_rounds(6)
    async with view(run, (120, 40)) as viewer:
        assert re.search(r"\+[\d,]+% to \+[\d,]+% .*▶ +worse", viewer.line_with("+3,000%", "│ "))
        assert re.search(r"-20\.\d% to -19\.\d% .*●", viewer.line_with("context-switch", "better"))
