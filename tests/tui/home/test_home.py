import threading

import pytest

from tests.tui.viewer import LARGE, SMALL, Viewer
from twinbench import paths
from twinbench.errors import BuildError, HostError
from twinbench.progress import Update
from twinbench.service.builder import Builder
from twinbench.service.doctor import checks
from twinbench.store.catalog import list_runs
from twinbench.store.reader import Run
from twinbench_tui.app import TwinbenchApp
from twinbench_tui.home.screen import HomeScreen


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_it_shows_the_host_the_plans_and_the_runs(home, make_run, save_plan, size):
    save_plan()
    make_run(name="0ddba110").end("stopped")
    async with home(size) as viewer:
        await viewer.sees("1 warning: governor", "none yet; the first run", "stopped")
        await viewer.until(lambda: " min" in viewer.line_with(" demo "))
        assert viewer.line_with("> tiny", "saved A tiny plan")
        live = make_run()
        await viewer.sees("1 live", "running")
        live.add_rounds(1)
        live.end()
        await viewer.until(lambda: "1 round" in viewer.line_with("3f2a91bc"))
        await viewer.press("d")
        await viewer.sees("Set it to performance.", "This host's mitigations")


async def test_a_plan_is_started_watched_and_saved_as_a_report(home, host, save_plan, tmp_path):
    save_plan()
    async with home() as viewer:
        await viewer.press("enter")
        await viewer.sees("2 arms: off, on", "at most 2 rounds", "Image base is built first")
        await viewer.press("1", "enter")
        await viewer.sees("FINISHED", "+20.0%")
        await viewer.press("x", "enter")
        await viewer.sees("Saved")
        await viewer.press("escape")
        await viewer.sees("Plans", "finished")
    [run] = list_runs()
    assert run.rounds == 1
    assert "+20.0%" in (tmp_path / f"twinbench-{run.run}.txt").read_text()
    with Run(run.file) as stored:
        assert stored.spec.command[-2:] == ("--rounds", "1")


async def test_a_bad_budget_is_marked_and_starts_nothing(home):
    async with home() as viewer:
        await viewer.press("enter", "0", "down", "x", "enter")
        await viewer.sees("Write a whole number from 1", "✗ 'x'")
    assert list_runs() == []


async def test_plans_and_runs_that_cannot_be_used_say_why(home, save_plan):
    save_plan("broken", "arms = [")
    save_plan("huge", 'arms = {a = {}, b.vcpus = 99}\nworkloads = ["syscall"]')
    (paths.home() / "runs").mkdir()
    (paths.home() / "runs" / "junk.db").write_text("Not a database. " * 20)
    async with home() as viewer:
        await viewer.sees("cannot be read", "not valid TOML", "unreadable")
        await viewer.press("down")
        await viewer.sees("the host has only 8 CPUs")
        await viewer.press("enter", "enter")
        await viewer.sees("Start huge", "Use 8 or fewer")
        await viewer.press("escape", "tab", "enter")
        await viewer.sees("Restore it from")


async def test_a_plan_for_the_appliance_gives_its_whole_reason(home, save_plan):
    save_plan("metal", 'arms = {metal.virt = "metal", vm = {}}\nworkloads = ["syscall"]')
    async with home() as viewer:
        await viewer.sees("cannot run", "takes a reboot", "instead.")


async def test_an_image_that_a_run_built_shows_on_the_way_back(home, save_plan, monkeypatch):
    save_plan()
    async with home() as viewer:
        built = [checks.Check("ok", "images", "base (today)")]
        monkeypatch.setattr(checks, "examine", lambda *_, **__: built)
        await viewer.press("enter", "enter")
        await viewer.sees("Comparisons")
        await viewer.press("h")
        await viewer.sees("base (today)")


async def test_the_filter_narrows_both_lists(home, make_run, save_plan):
    save_plan()
    make_run().end()
    async with home() as viewer:
        await viewer.press("slash", *"tiny", "enter")
        await viewer.sees("> tiny", "Nothing matches")
        assert "demo" not in viewer.text
        await viewer.press("escape")
        await viewer.sees("demo", "3f2a91bc")


async def test_keys_work_while_libvirt_hangs_and_its_failure_is_shown(host, monkeypatch):
    release = threading.Event()

    def hang(*_, **__):
        release.wait()
        raise HostError("libvirt went away.", "Start it.")

    monkeypatch.setattr(checks, "examine", hang)
    host.backend.host = hang
    try:
        async with TwinbenchApp(HomeScreen()).run_test(size=SMALL) as pilot:
            viewer = Viewer(pilot)
            await viewer.sees("demo", "Looking at this host")
            await viewer.press("enter", "escape", "question_mark")
            await viewer.sees("From here to a report")
            await viewer.press("escape")
            release.set()
            await viewer.sees("cannot run", "libvirt went away. Start it.")
    finally:
        release.set()


async def test_a_build_shows_its_progress_as_text_and_then_its_failure(home, monkeypatch):
    release = threading.Event()

    def build(_builder, _definition, progress, _refresh):
        progress(
            Update("Image base, step 2 of 4: making the disk", "[b]mke2fs[/x] \x1b[2Jdone", 0.4)
        )
        release.wait(30)
        raise BuildError("The disk is full.", "Free some space.")

    monkeypatch.setattr(Builder, "run", build)
    async with home() as viewer:
        await viewer.press("b")
        await viewer.sees("not built")
        await viewer.press("enter")
        await viewer.sees("step 2 of 4", "[b]mke2fs[/x] done", "━")
        release.set()
        await viewer.sees("The disk is full.", "Free some space.")
        await viewer.press("escape")
        await viewer.no_longer_sees("The disk is full.")


async def test_a_build_can_be_cancelled(home, monkeypatch):
    cancelled = threading.Event()
    monkeypatch.setattr(Builder, "run", lambda *_: cancelled.wait(30))
    monkeypatch.setattr(
        Builder, "cancel", lambda self: (setattr(self, "cancelled", True), cancelled.set())
    )
    async with home() as viewer:
        await viewer.press("b")
        await viewer.sees("not built")
        await viewer.press("enter")
        await viewer.sees("Preparing")
        await viewer.press("escape", "y")
        await viewer.no_longer_sees("Preparing")
    assert cancelled.is_set()


async def test_a_build_beside_a_live_run_asks_first(home, host, make_run):
    make_run()
    async with home() as viewer:
        await viewer.press("b")
        await viewer.sees("not built")
        await viewer.press("enter")
        await viewer.sees("a build would disturb it")
        await viewer.press("y")
        await viewer.sees("Image base is ready.")
    assert host.built == ["base"]
