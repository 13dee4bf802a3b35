import json

import pytest

from tests.support.runs import make_host
from tests.tui.viewer import LARGE, SMALL
from twinbench.report.formats import FORMATS


@pytest.fixture
def three_runs(make_run):
    benches = [make_host(), make_host(hostname="other", why_emulated="No KVM."), make_host()]
    for index, (name, bench) in enumerate(zip(("aaaa", "bbbb", "cccc"), benches, strict=True)):
        run = make_run(name=name, bench=bench, effects={"syscall": 0.5 * index}, noise=0.0001)
        run.add_rounds(6)
        run.end()


@pytest.mark.parametrize("size", [SMALL, LARGE])
async def test_runs_side_by_side_keep_their_own_figures(home, three_runs, tmp_path, size):
    async with home(size) as viewer:
        await viewer.press("tab", "c")
        await viewer.sees("Mark two or more")
        await viewer.press("space", "space", "space", "c")
        await viewer.sees("never pooled", "EMULATED")
        assert viewer.line_with("syscall", "+0.0%", "same", "+50.0%", "worse")
        assert viewer.line_with("≠ host", "bench", "other")
        await viewer.press("right")
        await viewer.sees("cccc", "+100%")
        await viewer.press("slash", *"comp", "enter")
        await viewer.no_longer_sees("syscall")
        await viewer.press("x", *["right"] * 2, "enter")
        await viewer.sees("Saved")
    report = json.loads((tmp_path / "twinbench-aaaa-bbbb-cccc.json").read_text())
    assert [(run["run"], run["rounds"]) for run in report["runs"]] == [
        ("aaaa", 6),
        ("bbbb", 6),
        ("cccc", 6),
    ]


async def test_every_format_can_be_exported(make_run, view, tmp_path):
    run = make_run()
    run.add_rounds(1)
    async with view(run) as viewer:
        for index in range(len(FORMATS)):
            await viewer.press("x", *["right"] * index, "enter")
            await viewer.no_longer_sees("Export a report")
    reports = {file.read_text() for file in tmp_path.glob("twinbench-3f2a91bc.*")}
    assert len(reports) == len(FORMATS)


async def test_a_file_is_replaced_only_after_a_yes(make_run, view, tmp_path):
    file = tmp_path / "twinbench-3f2a91bc.html"
    file.write_text("precious")
    async with view(make_run()) as viewer:
        await viewer.press("x", "enter")
        await viewer.sees("Replace this file?")
        await viewer.press("enter")
        await viewer.no_longer_sees("Replace this file?")
        assert file.read_text() == "precious"
        await viewer.press("enter")
        await viewer.sees("Replace this file?")
        await viewer.press("y")
        await viewer.sees("Saved")
    assert "Run 3f2a91bc" in file.read_text()


async def test_a_place_that_cannot_take_the_report_is_explained(make_run, view):
    run = make_run()
    async with view(run, LARGE) as viewer:
        await viewer.press("x", "down")
        for name, word in [(run.path, "somewhere"), ("", "file's name"), ("no/such", "has room")]:
            await viewer.write(str(name))
            await viewer.press("enter")
            await viewer.sees(word)


async def test_an_export_can_be_redacted_and_held_to_a_limit(make_run, view, tmp_path):
    run = make_run(bench=make_host(hostname="rack-7"))
    run.add_rounds(1)
    async with view(run) as viewer:
        await viewer.press("x", "tab", "tab", "right", "tab", *"7%", "enter")
        await viewer.no_longer_sees("Export a report")
    report = " ".join((tmp_path / "twinbench-3f2a91bc.html").read_text().split())
    assert ("rack-7" in report, "the limit of 7%" in report) == (False, True)
