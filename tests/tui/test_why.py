import pytest

from tests.support.profiles import READ, USUAL, add_profile
from twinbench.service import explaining


@pytest.fixture
def ended(make_run):
    run = make_run(effects={"syscall": 0.5})
    run.add_rounds(4)
    run.end()
    return run


async def test_the_tree_opens_at_the_cause_and_can_be_walked(ended, view):
    add_profile(ended.path, USUAL | {f"{READ};security_file_permission": 5})
    async with view(ended) as viewer:
        await viewer.press("W")
        await viewer.sees("Why: syscall", "extra CPU time is in security_file_permission")
        assert "sure" in viewer.line_with("- security checks")
        assert "sure" not in viewer.line_with("+ file systems")
        await viewer.press("down", "right")
        await viewer.sees("+ vfs_read")
        await viewer.press("left", "left")
        await viewer.sees("> + security checks")
        await viewer.press("g")
        await viewer.sees("Programs", "- app", "ksys_read")


async def test_without_a_profile_it_offers_to_make_one(ended, view, monkeypatch):
    monkeypatch.setattr(explaining, "start_explaining", lambda file, *_: add_profile(file, USUAL))
    async with view(ended) as viewer:
        await viewer.press("W")
        await viewer.sees("Find out why?")
        await viewer.press("y")
        await viewer.sees("Profile of run 3f2a91bc")


async def test_a_live_run_must_end_first(make_run, view):
    run = make_run()
    run.add_rounds(1)
    async with view(run) as viewer:
        await viewer.press("W")
        await viewer.until(
            lambda: "Wait for this run to end" in str(list(viewer.app._notifications))
        )
