import threading

import pytest

from tests.support.runs import PAIR
from twinbench.errors import StoreError
from twinbench.execution.control import listen, serve_orders
from twinbench.model.status import Failure
from twinbench.service import steering
from twinbench_tui import feed
from twinbench_tui.watching import screen
from twinbench_tui.widgets.lines import Lines


def has_left(viewer):
    return viewer.app.return_code is not None or viewer.app._exit


async def test_progress_says_what_is_happening_and_how_long_is_left(make_run, view):
    run = make_run()
    async with view(run) as viewer:
        await viewer.sees("Round 1 of at most 8: starting", "known after round 1")
        run.add_rounds(4)
        run.begin_round()
        run.measure(1, trials=8)
        await viewer.sees("Round 5 of at most 8: measuring context-switch", "trial 8 of 16")
        await viewer.sees("56% · at most 1 min 50 s left")


async def test_p_pauses_and_then_resumes(make_run, view, sent):
    run = make_run()
    async with view(run) as viewer:
        await viewer.press("p")
        await viewer.sees("Pausing…")
        run.writer.update(state="paused")
        await viewer.sees("PAUSED", "p Resume")
        assert "Pausing…" not in viewer.text
        await viewer.press("p")
        await viewer.until(lambda: sent == ["pause", "resume"])


async def test_commands_reach_the_runners_socket(make_run, view):
    run, received = make_run(), []
    with listen(run.path) as listener:
        serve_orders(listener, lambda order: received.append(order.command))
        async with view(run) as viewer:
            await viewer.press("p")
            await viewer.until(lambda: received == ["pause"])


async def test_stopping_asks_first(make_run, view, sent):
    async with view(make_run()) as viewer:
        for refusal in ("n", "escape", "enter"):
            await viewer.press("s")
            await viewer.sees("Stop this run?")
            await viewer.press(refusal)
        assert sent == []
        await viewer.press("s", "y")
        await viewer.until(lambda: sent == ["stop"])


async def test_the_palette_offers_what_the_keys_do(make_run, view, sent):
    async with view(make_run()) as viewer:
        await viewer.press("ctrl+p")
        await viewer.sees("Measure for more rounds")
        await viewer.press(*"pause")
        await viewer.until(lambda: "Detach" not in "".join(viewer.lines[:-1]))
        await viewer.sees("Pause after the current trial")
        await viewer.press("enter")
        await viewer.until(lambda: sent == ["pause"])


@pytest.mark.parametrize("keys", [["q"], ["ctrl+c"], ["s", "ctrl+c"], ["slash", "ctrl+c"]])
async def test_detaching_leaves_the_run_alone(make_run, view, sent, keys):
    async with view(make_run()) as viewer:
        await viewer.press(*keys)
        await viewer.until(lambda: has_left(viewer))
    assert sent == []


async def test_help_explains_the_keys_and_signs(make_run, view):
    async with view(make_run()) as viewer:
        await viewer.press("question_mark")
        await viewer.sees("Detach. The run goes on", "the 3% margin")
        await viewer.press("end")
        await viewer.sees("It does not mean no difference")
        await viewer.press("escape")
        await viewer.sees("Comparisons")
        assert not has_left(viewer)


async def test_a_runner_that_does_not_answer_is_reported(make_run, view):
    async with view(make_run()) as viewer:
        await viewer.press("p")
        await viewer.sees("The runner of 3f2a91bc", "twinbench runs")
        assert "Pausing…" not in viewer.text


async def test_keys_work_while_the_runner_and_the_disk_hang(make_run, view, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(steering, "_steer_run", lambda *_: release.wait())
    look = feed.Follower.look
    monkeypatch.setattr(feed.Follower, "look", lambda self: release.wait() and look(self))
    try:
        async with view(make_run()) as viewer:
            await viewer.press("p", "j")
            await viewer.sees("context-switch ·")
    finally:
        release.set()


async def test_a_killed_runner_shows_as_interrupted_and_can_only_be_resumed(make_run, view, sent):
    run = make_run()
    async with view(run) as viewer:
        run.close()
        await viewer.sees("INTERRUPTED", "twinbench resume 3f2a91bc", "q Quit")
        await viewer.press("s", "y", "p")
        await viewer.until(lambda: sent == ["resume"])


@pytest.mark.parametrize("leave", [True, False])
async def test_it_leaves_after_the_end_only_if_asked(make_run, view, monkeypatch, leave):
    monkeypatch.setattr(screen, "LINGER_SECONDS", 0.05)
    run = make_run()
    async with view(run, leave_when_done=leave) as viewer:
        await viewer.pilot.pause(0.2)
        assert not has_left(viewer)
        run.end("finished")
        if leave:
            await viewer.until(lambda: has_left(viewer))
        else:
            await viewer.sees("FINISHED", "twinbench report 3f2a91bc")
            await viewer.pilot.pause(0.2)
            assert not has_left(viewer)


async def test_a_failure_shows_its_cause_the_consoles_end_and_the_hint(make_run, view):
    console = "\n".join(f"    console line {number}" for number in range(15))
    run = make_run()
    async with view(run) as viewer:
        run.end("failed", Failure(message=f"Arm on did not boot.\n{console}", hint="Try doctor."))
        await viewer.sees("FAILED", "Arm on did not boot.", "console line 14", "Try doctor.")
        await viewer.press("w")
        await viewer.sees("console line 7")


async def test_warnings_appear_as_they_arise(make_run, view):
    run = make_run()
    async with view(run) as viewer:
        run.begin_round()
        run.measure(0, trials=2, problems={"on": "wrong output"})
        await viewer.sees("1 warning", "2 invalid trials; the first: wrong output")


async def test_a_file_that_cannot_be_read_is_reported_until_it_can(make_run, view, monkeypatch):
    def fail(_):
        raise StoreError("The disk is gone.", "Plug it in.")

    async with view(make_run()) as viewer:
        with monkeypatch.context() as patch:
            patch.setattr(feed.Follower, "look", fail)
            await viewer.sees("out of date", "The disk is gone.", "Plug it in.")
        await viewer.until(lambda: "out of date" not in viewer.text)


async def test_text_from_plans_and_guests_is_never_markup_or_escapes(make_run, view):
    odd = "[b]x[/nope] \x1b[2J\x1b]0;title\x07\x9b"
    run = make_run(PAIR.replace("What does", "[red]What[/] does"))
    run.begin_round({"on": {"kernel": odd, "vulnerabilities": {"meltdown": odd, odd: odd}}})
    run.writer.add_event("warning", f"{odd}\nsecond line")
    async with view(run) as viewer:
        await viewer.sees("[red]What[/] does")
        assert viewer.line_with("kernel", "[b]x[/nope]")
        assert viewer.line_with("! [b]x[/nope]", "second line")
        for keys in (["a"], ["escape", "w"], ["escape", "slash", *"[/x]"]):
            await viewer.press(*keys)
            await viewer.pilot.pause()
            assert all(line.isprintable() for line in viewer.lines)
        await viewer.sees("/[/x]")


async def test_a_new_trial_repaints_only_its_own_lines(make_run, view, monkeypatch):
    run = make_run()
    run.add_rounds(1)
    painted, render_line = [], Lines.render_line

    def record(self, y):
        painted.append(type(self).__name__)
        return render_line(self, y)

    async with view(run) as viewer:
        await viewer.pilot.pause(0.3)
        monkeypatch.setattr(Lines, "render_line", record)
        await viewer.pilot.pause(0.3)
        assert painted == []
        run.begin_round()
        run.measure(1, trials=2)
        await viewer.sees("trial 2 of 16", "▶")
        assert set(painted) == {"ComparisonTable", "NowLine", "ProgressPane"}
        assert painted.count("ComparisonTable") <= 2


async def test_a_redraw_that_comes_late_does_not_bring_back_an_older_state(
    make_run, view, monkeypatch
):
    run, held = make_run(), []
    async with view(run) as viewer:
        with monkeypatch.context() as busy:
            busy.setattr(viewer.app.screen, "call_after_refresh", lambda *call: held.append(call))
            viewer.app.screen.on_resize()
        run.end()
        await viewer.sees("FINISHED")
        [(redraw, *arguments)] = held
        redraw(*arguments)
        await viewer.pilot.pause()
        assert "FINISHED" in viewer.text


async def test_an_unforeseen_error_in_reading_is_shown_and_outlived(make_run, view, monkeypatch):
    run = make_run()
    async with view(run) as viewer:
        with monkeypatch.context() as broken:
            broken.setattr(feed.Follower, "look", lambda _: 1 / 0)
            await viewer.sees("out of date", "ZeroDivisionError")
        run.end()
        await viewer.sees("FINISHED")


async def test_the_screen_comes_to_rest_at_every_size(make_run, view, monkeypatch):
    run, shown, show = make_run(), [], Lines.show_lazily
    run.add_rounds(1)
    monkeypatch.setattr(Lines, "show_lazily", lambda *call: shown.append(call) or show(*call))

    async def rests():
        shown.clear()
        await viewer.pilot.pause(0.3)
        return not shown

    async with view(run) as viewer:
        for size in ((200, 60), (120, 40), (100, 32), (80, 40), (120, 24), (30, 50)):
            await viewer.pilot.resize_terminal(*size)
            for _ in range(20):
                if await rests():
                    break
            assert await rests(), size
