"""Starting on other machines. The service is the real one, up to where it would spawn a runner."""

import pytest

from tests.tui.conftest import TINY
from tests.tui.ssh import RACK1, RACK2, RACK3
from tests.tui.viewer import MIDDLE, SMALL
from twinbench.errors import SshError
from twinbench.model.requests import RunOptions
from twinbench.service import resuming, starting
from twinbench.service.plans import open_plan
from twinbench.service.proposing import Offer, propose_run
from twinbench.service.reports import read_results
from twinbench.service.saved_machines import save_machine
from twinbench.store.catalog import run_files
from twinbench_tui.starting import start


@pytest.fixture(autouse=True)
def spawned(ssh, save_plan, monkeypatch):
    """The runs that got a runner. It ends at once, which leaves them interrupted."""
    files = []
    save_plan()
    monkeypatch.setattr(starting, "spawn_runner", lambda run_file, *_: files.append(run_file))
    monkeypatch.setattr(resuming, "refuse_changed_host", lambda *_: None)
    return files


def start_on(name, down=()):
    options = RunOptions(uris=(f"ssh://{name}",), allow_reboot=True)
    offers = [*propose_run(open_plan("tiny"), options), *down]
    return starting.start_run(offers, options, ["twinbench"], None)


@pytest.mark.parametrize("size", [SMALL, MIDDLE])
async def test_a_start_that_reboots_needs_a_yes_which_is_not_kept(home, spawned, size):
    save_machine(RACK1)
    async with home(size) as viewer:
        await viewer.press("M")
        await viewer.sees("can measure", RACK1)
        await viewer.press("enter")
        await viewer.sees("Start which plan on")
        await viewer.press("enter")
        await viewer.sees("Start tiny", "Estimate", f"ssh://{RACK1}")
        await viewer.press("enter")
        await viewer.sees(f"Reboot {RACK1}?", "Whatever else runs")
        await viewer.press("enter")
        await viewer.sees("Not started, since it would reboot")
        assert run_files() == spawned == []
        await viewer.press("enter")
        await viewer.sees(f"Reboot {RACK1}?")
        await viewer.press("y")
        await viewer.sees("INTERRUPTED", "Comparisons")
        await viewer.press("p")
        await viewer.sees(f"Reboot {RACK1}?")
    [result] = read_results(spawned)
    assert result.spec.command[3:] == ("--connect", f"ssh://{RACK1}")


async def test_a_start_that_reboots_nothing_asks_nothing(home, save_plan, spawned):
    save_plan(text=TINY.replace('cmdline = "pti=off", ', "").replace('cmdline = "pti=on", ', ""))
    async with home() as viewer:
        await viewer.press("enter")
        await viewer.go_to("hosts")
        await viewer.write(RACK1)
        await viewer.press("enter")
        await viewer.sees("Estimate")
        await viewer.press("enter")
        await viewer.sees("Comparisons")
    assert len(spawned) == 1


@pytest.mark.parametrize("keys", [["p"], ["plus", "enter"], ["f", "enter"]])
async def test_each_order_that_starts_a_run_again_asks(home, spawned, keys):
    start_on(RACK1)
    async with home() as viewer:
        await viewer.press("tab", "enter")
        await viewer.sees("INTERRUPTED")
        await viewer.press(*keys)
        await viewer.sees(f"Reboot {RACK1}?")
        await viewer.press("escape")
        await viewer.sees("Not started, since")
        assert len(spawned) == 1 and "…" not in viewer.lines[-2]
        await viewer.press(*keys)
        await viewer.sees(f"Reboot {RACK1}?")
        await viewer.press("y")
        await viewer.until(lambda: len(spawned) == 2)


async def test_resuming_many_names_also_a_machine_that_was_down_at_the_start(home, spawned):
    files = start_on(RACK1, down=[Offer("rack2", f"ssh://{RACK2}", SshError("It is off."))])
    spawned.clear()
    async with home() as viewer:
        await viewer.press("tab", "enter")
        await viewer.sees("2 hosts")
        await viewer.press("p")
        await viewer.sees(f"Reboot {RACK1}, {RACK2}?")
        assert spawned == []
        await viewer.press("y")
        await viewer.until(lambda: sorted(spawned) == files)


async def test_a_plan_is_queued_on_the_machine_of_the_run(home):
    start_on(RACK1)
    async with home() as viewer:
        await viewer.press("tab", "enter")
        await viewer.sees("INTERRUPTED")
        await viewer.press("n")
        await viewer.sees("Queue which plan?")
        await viewer.press("enter", "enter")
        await viewer.sees(f"Reboot {RACK1}?")


@pytest.mark.parametrize("size", [SMALL, MIDDLE])
async def test_saved_machines_are_offered_and_a_driver_is_asked_only_on_enter(
    home, spawned, monkeypatch, size
):
    asked, libvirt = [], f"qemu+ssh://{RACK3}/system"

    def propose(plan_file, options):
        asked.append(options)
        return propose_run(plan_file, options)

    monkeypatch.setattr(start, "propose_run", propose)
    for each in (libvirt, RACK2):
        save_machine(each)
    async with home(size) as viewer:
        await viewer.press("enter")
        await viewer.sees("Estimate", "f3 Machines")
        await viewer.go_to("link")
        await viewer.write("br0")
        await viewer.sees("does not name a link")
        await viewer.write("bridge:br0")
        await viewer.press("f3")
        await viewer.sees("Which machine drives the load?", RACK2)
        assert libvirt not in viewer.text
        await viewer.press("enter")
        await viewer.sees("> driver", RACK2, "Enter checks the plan")
        await viewer.press("up", "f3")
        await viewer.sees("Add which host?")
        await viewer.press("enter")
        await viewer.sees("> hosts", libvirt)
        assert asked == [RunOptions()]
        await viewer.press("enter")
        await viewer.sees("Estimate")
        await viewer.press("enter")
        await viewer.sees("Comparisons")
    assert asked[1:] == [RunOptions(uris=(libvirt,), driver=f"ssh://{RACK2}", link="bridge:br0")]
    [result] = read_results(spawned)
    assert result.spec.command[5:] == ("--driver", f"ssh://{RACK2}", "--link", "bridge:br0")


async def test_every_field_comes_into_sight_below_many_warnings(home, monkeypatch):
    warnings = [f"Warning {number}" for number in range(20)]
    monkeypatch.setattr(start, "summarise_offers", lambda _: (["Title"], warnings))
    async with home() as viewer:
        await viewer.press("enter")
        await viewer.sees("Warning 0", "> rounds")
        await viewer.press(*["down"] * 6, "x")
        await viewer.sees("> link", "does not name a link")
