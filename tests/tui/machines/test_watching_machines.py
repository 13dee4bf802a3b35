"""What the screens of a run say of arms that have a machine and no guest."""

import tomllib

import pytest

from tests.support.hosts import kvm_host
from tests.support.runs import PAIR
from tests.tui.ssh import RACK1, make_machine, on_machines
from tests.tui.viewer import MIDDLE, SMALL, Viewer
from twinbench import paths
from twinbench.model.records import LINK_RATE
from twinbench.model.status import Activity
from twinbench.service.reports import read_results
from twinbench.service.saved_machines import save_machine
from twinbench.stats.delta import Limit
from twinbench_tui.app import TwinbenchApp
from twinbench_tui.compose import checking
from twinbench_tui.compose.choices import read_choices
from twinbench_tui.hosts.screen import HostsScreen
from twinbench_tui.starting import plans

LONG = "admin@a-machine-with-a-very-long-name.eu-central-1.invalid"
APART = """
arms.old.machine = "rack1"
arms.new = {machine = "rack2", vcpus = 2, memory = "1G"}
workloads = ["syscall"]
"""


def reboot(run, name, seconds=40):
    detail = f"{name} for arm on: waiting for it to come back, {seconds} s"
    run.writer.update(activity=Activity(phase="booting", detail=detail))
    return detail


async def reads(viewer, text):
    await viewer.until(lambda: text in " ".join(viewer.text.split()))


@pytest.mark.parametrize("size", [SMALL, MIDDLE])
async def test_a_reboot_shows_whole_and_keeps_time(make_run, view, size):
    run = make_run(bench=on_machines(make_machine("rack1"), by_boot=True))
    async with view(run, size) as viewer:
        await viewer.sees("8 CPUs, all memory", "the machine's", "rack1, bare metal")
        run.add_rounds(4)
        for name, seconds in (("rack1", 40), ("rack1", 42), (LONG, 44)):
            await reads(viewer, reboot(run, name, seconds))
            await viewer.sees("Round 5 of at most 8", "8 CPUs, 16 GiB", "? Help")
        run.writer.update(activity=Activity(detail="rack1 back into its own settings"))
        await viewer.sees("rack1 back into its own settings")


@pytest.mark.parametrize("size", [SMALL, MIDDLE])
async def test_the_reboots_of_all_hosts_show_whichever_is_chosen(make_run, hurry, size):
    names = [f"rack{number}" for number in range(1, 10)]
    group = [
        make_run(
            name=f"3f2a910{at}", host=name, bench=on_machines(make_machine(name), by_boot=True)
        )
        for at, name in enumerate(names)
    ]
    screen = HostsScreen(read_results(run.path for run in group), leave_when_done=False)
    async with TwinbenchApp(screen).run_test(size=size) as pilot:
        viewer = Viewer(pilot)
        await viewer.sees(reboot(group[0], "rack1"), reboot(group[8], "rack9", 12))
        assert "ssh" not in viewer.text
        for run, name in zip(group, names, strict=True):
            reboot(run, name)
        await viewer.sees(f"{8 - size[1] // 6} more rebooting", "? Help")


@pytest.mark.parametrize("size", [SMALL, MIDDLE])
async def test_arms_show_their_machines_their_shares_and_their_link(make_run, view, size):
    cloud = make_machine("rack2", speed=1000, hypervisor="Nitro", instance_type="m5.2xlarge")
    bench = on_machines(make_machine("rack1"), cloud, driver=make_machine("load"), link="network")
    run = make_run(APART, bench=bench)
    add_trial = run.writer.add_trial

    def fill_link(attempt, trial):
        trial = trial.with_load("arm", 0.5).with_metrics({LINK_RATE: 962.0})
        if trial.arm == "new":
            trial = trial.with_load("link", 0.962)._replace(limited=Limit.LINK)
        add_trial(attempt, trial)

    run.writer.add_trial = fill_link
    run.add_rounds(1)
    async with view(run, size) as viewer:
        await viewer.sees("≠ machine")
        assert viewer.line_with("rack1, bare metal", "rack2, m5.2xlarge, Nitro")
        assert viewer.line_with("8 CPUs, 16 GiB", "2 CPUs, 1 GiB")
        await viewer.press("a", "end")
        await viewer.sees("old: speed unknown", "new: 1,000 Mbit/s", "On rack1", "On rack2")
        await viewer.press("escape", "enter", "6")
        await viewer.sees("busiest CPU: arm 50%; link: 962.0 Mbit/s, 96% full; limited by link")
        assert viewer.line_with("link: 962.0 Mbit/s  ")
        for key in "123457":
            await viewer.press(key)
            assert "guest" not in viewer.text


def test_the_composer_offers_no_virt_that_a_plan_cannot_ask_for(host):
    host.backend.host = kvm_host(virts=("machine", "kvm"))
    assert read_choices().virts == ("kvm",)


@pytest.mark.parametrize("size", [SMALL, MIDDLE])
async def test_an_arm_gets_a_machine_which_is_not_contacted_before_the_start(
    home, ssh, save_plan, monkeypatch, size
):
    proposed, propose_run = [], plans.propose_run

    def propose(plan_file, options):
        proposed.extend(arm.machine for arm in plan_file.plan.arms)
        return propose_run(plan_file, options)

    for module in (checking, plans):
        monkeypatch.setattr(module, "propose_run", propose)
    save_machine(RACK1)
    save_plan(text=PAIR)
    async with home(size) as viewer:
        await viewer.press("e")
        await viewer.sees("✓ 2 arms")
        await viewer.go_to("on")
        await viewer.press("enter")
        await viewer.go_to("machine")
        await viewer.write("a b")
        await viewer.sees("is not the address of a machine")
        await viewer.press("down", "right", "right")
        await viewer.sees("< ssh://rack1", "Their machines are asked when you run it")
        await viewer.press("ctrl+s")
        await viewer.sees("Replace this file?")
        await viewer.press("y")
        await viewer.sees("Saved")
        await viewer.press("escape", "escape")
        await viewer.sees("elsewhere")
    saved = tomllib.loads((paths.home() / "plans" / "tiny.toml").read_text())
    assert saved["arms"]["on"]["machine"] == f"ssh://{RACK1}"
    assert set(proposed) == {None}
