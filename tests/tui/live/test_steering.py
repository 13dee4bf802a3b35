"""The steering keys, against real runners on local labs."""

import contextlib
from types import SimpleNamespace

import pytest

from twinbench.store.catalog import list_runs
from twinbench.store.reader import Run
from twinbench_tui.watching import screen


@pytest.fixture
def held(home, host, save_plan):
    """The live screen of the tiny plan, whose first boot waits for the host's gate."""

    @contextlib.asynccontextmanager
    async def start():
        save_plan()
        host.gate.clear()
        async with home() as viewer:
            await viewer.press("enter", "enter")
            await viewer.sees("booting")
            yield viewer

    return start


def actions():
    with Run(list_runs()[-1].file) as run:
        return [event.text for event in run.events() if event.kind == "action"]


async def test_a_workload_is_skipped_and_taken_back_for_added_rounds(held, host):
    async with held() as viewer:
        await viewer.press("down", "minus")
        await viewer.sees("Skipping…")
        host.gate.set()
        await viewer.sees("FINISHED", "job was skipped")
        assert viewer.line_with("job", "skipped", "│")
        await viewer.press("up", "minus")
        await viewer.sees("the only workload left")
        await viewer.press("down", "minus")
        await viewer.no_longer_sees("job was skipped")
        await viewer.press("plus", "x", "enter")
        await viewer.sees("Write a whole number")
        await viewer.write("1")
        await viewer.press("enter")
        await viewer.sees("FINISHED", "3 rounds in")
    assert actions() == ["skip job", "take job back", "resume --rounds 1"]


async def test_the_menu_spends_rounds_on_one_workload_and_every_viewer_sees_it(held, host, view):
    async with held() as viewer:
        await viewer.press("p", "m")
        await viewer.sees("Spend the next rounds on syscall")
        await viewer.press("f", "0", "enter")
        await viewer.sees("Write a whole number from 1 to")
        await viewer.write("2")
        await viewer.press("enter")
        await viewer.sees("Changing the next rounds…")
        host.gate.set()
        await viewer.sees("PAUSED", "only syscall in rounds 2 to 3")
        async with view(SimpleNamespace(path=list_runs()[0].file)) as other:
            await other.sees("PAUSED", "only syscall in rounds 2 to 3")
            await other.press("p")
            await other.sees("FINISHED")
        await viewer.sees("FINISHED", "3 rounds in")
    assert actions() == ["pause", "spend rounds 2 to 3 on syscall", "resume"]


async def test_a_queued_plan_waits_and_starts_when_the_first_is_stopped(held, host):
    async with held() as viewer:
        await viewer.press("n")
        await viewer.sees("Queue which plan?")
        await viewer.press(*"tiny", "enter")
        await viewer.sees("behind 1 run")
        await viewer.press("1", "enter")
        await viewer.sees("is queued behind")
        await viewer.press("s", "y", "h")
        await viewer.sees("waiting")
        await viewer.press("tab", "home", "enter")
        await viewer.sees("WAITING", "1 run ahead on this host")
        host.gate.set()
        await viewer.sees("FINISHED")
    assert [run.state for run in list_runs()] == ["finished", "stopped"]


@pytest.mark.parametrize(("key", "sight"), [("h", "Plans"), ("enter", "1 Trials"), ("x", "format")])
async def test_the_end_of_a_run_throws_out_nobody_who_has_moved_on(
    make_run, view, host, monkeypatch, key, sight
):
    monkeypatch.setattr(screen, "LINGER_SECONDS", 0.05)
    run = make_run()
    async with view(run, leave_when_done=True) as viewer:
        await viewer.press(key)
        await viewer.sees(sight)
        run.end()
        await viewer.pilot.pause(0.5)
        assert not viewer.app._exit
