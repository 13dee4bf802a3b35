import tomllib

import pytest

from tests.support.hosts import MadeUpBackend, emulating_host
from twinbench import paths
from twinbench.plan.reader import read_plan
from twinbench.store.catalog import list_runs
from twinbench_tui.compose.choices import read_choices
from twinbench_tui.compose.draft import Draft

SHIPPED = sorted(paths.SHIPPED_PLANS.glob("*.toml"))


def saved(name):
    return tomllib.loads((paths.home() / "plans" / f"{name}.toml").read_text())


async def edit(viewer, part, field):
    await viewer.press("home")
    await viewer.go_to(part)
    await viewer.press("enter")
    await viewer.go_to(field)


async def test_a_plan_from_nothing_is_saved_as_ordinary_toml(home):
    async with home() as viewer:
        await viewer.press("+")
        await viewer.sees("✓ 2 arms", "are alike")
        await edit(viewer, "after", "virt")
        await viewer.press("right")
        await viewer.go_to("pti")
        await viewer.press("right")
        await viewer.sees("pti=off")
        await viewer.press("escape", "end", "up", "+", *"syscall-rate", "enter")
        await viewer.sees("> rate")
        await viewer.write("100, 1000")
        await viewer.sees("✓ 2 arms, 3 points")
        await viewer.press("escape")
        await edit(viewer, "Budget", "max rounds")
        await viewer.press("9", "ctrl+s")
        await viewer.sees("Saved")
        await viewer.press("escape", "escape")
        await viewer.sees("Plans", "my-plan")
    assert saved("my-plan") == {
        "arms": {"before": {}, "after": {"virt": "kvm", "cmdline": "pti=off"}},
        "workloads": [{"name": "syscall"}, {"name": "syscall-rate", "rate": [100, 1000]}],
        "stop": {"max_rounds": 9},
    }


@pytest.mark.parametrize(
    ("part", "field", "text", "problem"),
    [
        ("on", "cmdline", "pti=onn", "not a value of pti"),
        ("on", "memory", "1k", "outside the range"),
        ("on", "name", "off", "'off' is taken"),
        ("on", "name", "[/b]", "'[/b]' is not a valid name"),
        ("compute", "trials", "3", "3 is odd"),
        ("Name and title", "name", "../up", "Start with a letter"),
    ],
)
async def test_an_error_shows_below_its_field_and_keeps_the_plan_from_being_saved(
    home, part, field, text, problem
):
    async with home() as viewer:
        await viewer.press("e")
        await viewer.sees("✓ 2 arms")
        await edit(viewer, part, field)
        await viewer.write(text)

        def below():
            at = viewer.lines.index(viewer.line_with(f"> {field} "))
            return " ".join(" ".join(line[24:] for line in viewer.lines[at + 1 : at + 4]).split())

        await viewer.until(lambda: "✗" in below() and problem in below())
        await viewer.press("ctrl+s")
        await viewer.sees("Not saved")
    assert not (paths.home() / "plans").exists()


async def test_replacing_a_plan_and_losing_changes_both_ask_first(home, save_plan):
    save_plan()
    async with home() as viewer:
        await viewer.press("e")
        await viewer.sees("Compose tiny")
        await viewer.go_to("job")
        await viewer.press("-", "ctrl+s")
        await viewer.sees("Replace this file?")
        await viewer.press("n", "escape")
        await viewer.sees("Leave without saving?")
        assert len(saved("tiny")["workloads"]) == 2
        await viewer.press("n", "ctrl+r")
        await viewer.sees("Replace this file?")
        await viewer.press("y")
        await viewer.sees("Start tiny", "1 point")
        await viewer.press("1", "enter")
        await viewer.sees("FINISHED", "+20.0%")
        await viewer.press("h")
        await viewer.sees("Plans")
    assert [run.state for run in list_runs()] == ["finished"]


@pytest.mark.parametrize("file", SHIPPED, ids=lambda file: file.stem)
def test_a_shipped_plan_means_the_same_after_composing(file):
    text = file.read_text()
    assert read_plan(Draft("copy", text).text(), "copy") == read_plan(text, "copy")


def test_chosen_comparisons_follow_arms_that_are_renamed_added_and_removed():
    text = 'compare = [["a", "b"], ["b", "c"]]\narms = {a = {}, b = {}, c = {}}\nworkloads = ["x"]'
    draft = Draft("mine", text)
    draft.rename(draft.document["arms"]["b"], "middle")
    draft.add_arm(None)
    draft.remove(next(each for each in draft.parts() if each.name == "c"))
    pairs = [(pair.control, pair.arm) for pair in read_plan(draft.text(), "mine").comparisons]
    assert pairs == [("a", "middle"), ("a", "arm-4")]


def test_an_emulating_host_offers_neither_kvm_nor_pcid(monkeypatch):
    MadeUpBackend(emulating_host()).register(monkeypatch)
    offer = read_choices()
    assert "qemu" in offer.virts
    assert "kvm" not in offer.virts
    assert "pcid" not in offer.features
