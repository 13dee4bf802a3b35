import pytest

from tests.support.made_up_appliance import MadeUpAppliance
from tests.tui.viewer import MIDDLE, SMALL, Viewer
from twinbench.appliance.notices import add_notice
from twinbench_tui.app import TwinbenchApp
from twinbench_tui.home.screen import HomeScreen


@pytest.fixture
def made_up(tmp_path, monkeypatch):
    return MadeUpAppliance(tmp_path / "root", monkeypatch)


async def test_a_notice_is_the_first_thing_on_the_console(made_up, host):
    add_notice("user-data, line 3: [red]wrong")
    async with TwinbenchApp(HomeScreen()).run_test(size=SMALL) as pilot:
        viewer = Viewer(pilot)
        await viewer.sees("user-data, line 3: [red]wrong", "192.0.2.10", "Power off", "Help")
        await viewer.press("escape")
        await viewer.sees("demo", "Appliance", "Quit", "? Help")


async def test_a_disk_is_erased_only_once_its_path_is_typed(made_up, home):
    async with home() as viewer:
        await viewer.press("A")
        await viewer.go_to("Scratch disk")
        await viewer.press("enter")
        await viewer.sees("Quick [b]disk")
        assert "/dev/sda" not in viewer.text
        await viewer.press("enter")
        await viewer.sees("ALL DATA")
        await viewer.press("y", "enter")
        await viewer.sees("press Esc to keep it")
        assert not made_up.has_run("wipefs")
        await viewer.write("/dev/nvme0n1")
        await viewer.press("enter")
        await viewer.sees("Scratch  /dev/nvme0n1")


async def test_the_hypervisor_is_switched_after_asking(made_up, home):
    async with home() as viewer:
        await viewer.press("A")
        await viewer.sees("on KVM")
        await viewer.go_to("KVM or Xen")
        await viewer.press("enter")
        await viewer.sees("Reboot into Xen?")
        assert not made_up.has_run("reboot")
        await viewer.press("y")
        await viewer.until(lambda: made_up.has_run("reboot"))


async def test_home_explains_its_key_and_keeps_its_footer_whole(made_up, home):
    async with home() as viewer:
        await viewer.sees("A Appliance", "q Quit", "? Help")
        await viewer.pilot.resize_terminal(*MIDDLE)
        await viewer.press("question_mark")
        await viewer.sees("The appliance: address")
        assert "Build a guest image" not in viewer.text


async def test_other_hosts_have_no_such_screen(home):
    async with home(MIDDLE) as viewer:
        await viewer.press("A")
        assert isinstance(viewer.app.screen, HomeScreen)
        await viewer.press("question_mark")
        await viewer.sees("Build a guest image")
        assert "appliance" not in viewer.text
