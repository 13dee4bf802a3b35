import threading
from dataclasses import replace

import pytest

from tests.tui.conftest import TINY
from tests.tui.viewer import LARGE, SMALL, Viewer
from twinbench import paths
from twinbench.errors import BuildError, HostError
from twinbench.progress import Update
from twinbench.service.builder import Builder
from twinbench.service.doctor import checks
from twinbench.store.catalog import list_runs, run_file_of
from twinbench.store.reader import Run
from twinbench_tui.app import TwinbenchApp
from twinbench_tui.home import lists, runs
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
    assert "+20.0%" in (tmp_path / f"twinbench-{run.run}.html").read_text()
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
        await viewer.press("i")
        await viewer.sees("not built")
        await viewer.press("enter")
        await viewer.sees("Builds", "step 2 of 4", "40%")
        await viewer.press("shift+tab", "enter")
        await viewer.sees("[b]mke2fs[/x] done", "━")
        await viewer.press("escape", "M")
        await viewer.sees("What doctor finds")
        release.set()
        await viewer.sees("Image base: failed.")
        await viewer.press("escape", "enter")
        await viewer.sees("The disk is full.", "Free some space.", "esc Close")
        await viewer.press("escape")
        await viewer.no_longer_sees("─Builds")
        await viewer.press("enter")
        await viewer.sees("Start demo")


async def test_a_build_is_started_once_and_can_be_stopped(home, monkeypatch):
    cancelled, begun = threading.Event(), []
    monkeypatch.setattr(Builder, "run", lambda *_: (begun.append(1), cancelled.wait(30)))
    monkeypatch.setattr(
        Builder, "cancel", lambda self: (setattr(self, "cancelled", True), cancelled.set())
    )
    async with home() as viewer:
        for sight in ("Preparing", "Leave it going"):
            await viewer.press("i")
            await viewer.sees("not built")
            await viewer.press("enter")
            await viewer.sees(sight)
        await viewer.press("escape", "shift+tab", "s", "y")
        await viewer.no_longer_sees("Builds")
        assert "is ready" not in viewer.text
    assert cancelled.is_set() and begun == [1]


async def test_plans_that_are_added_edited_and_removed_show_by_themselves(home, save_plan):
    async with home() as viewer:
        save_plan()
        await viewer.sees("A tiny plan", "> demo")
        save_plan(text=TINY.replace("A tiny", "An edited"))
        await viewer.sees("An edited plan")
        (paths.home() / "plans" / "tiny.toml").unlink()
        await viewer.no_longer_sees("An edited plan")


async def test_of_many_runs_the_latest_show_first_and_only_those_in_sight_are_drawn(
    home, make_run, monkeypatch
):
    make_run().end()
    [latest] = list_runs()
    older = [
        replace(latest, run=name, file=run_file_of(name), created="2020-01-01")
        for name in map("{:08}".format, range(9999))
    ]
    read, drawn = threading.Event(), set()
    monkeypatch.setattr(runs, "_MANY", 1)
    monkeypatch.setattr(runs, "list_runs", lambda: read.wait(30) and [latest, *older])
    monkeypatch.setattr(lists, "offer_run", lambda x, y: drawn.add(x.run) or runs.offer_run(x, y))
    async with home() as viewer:
        await viewer.sees("3f2a91bc", "reading the rest")
        read.set()
        await viewer.sees("10,000")
        await viewer.press("tab", "space", "end")
        await viewer.sees("1 marked", ">  00009998")
        await viewer.press("slash", *"5432")
        await viewer.sees(">  00005432")
    assert len(drawn) < 100


async def test_a_build_beside_a_live_run_needs_no_question(home, host, make_run):
    make_run()
    async with home() as viewer:
        await viewer.press("i")
        await viewer.sees("not built")
        await viewer.press("enter")
        await viewer.sees("Image base is ready.")
    assert host.built == ["base"]
