import os
import threading

from tests.support.bills import add_rounds, let_guests_report, make_bill
from tests.support.observations import AFFECTED, ALL_OFF
from tests.support.server_listings import GUESTS, facts_of
from twinbench import paths
from twinbench_tui.bill import screen
from twinbench_tui.starting import start
from twinbench_tui.starting.builds import BUILDS


async def choose_syscall(viewer):
    await viewer.sees("b Bill", "Help")
    await viewer.press("b")
    await viewer.sees("which workload?")
    await viewer.write("syscall")
    await viewer.press("enter")


async def test_a_bill_starts_from_home_and_its_waterfall_grows(home, host, monkeypatch):
    commands = []
    monkeypatch.setattr(screen, "POLL_SECONDS", 0.05)
    let_guests_report(host.backend, lambda: AFFECTED, monkeypatch)
    with make_bill(paths.home() / "b1.db") as run:

        def start_run(offers, _options, command, _progress):
            commands.append((command, offers[0].proposal.plan.bill.items))
            return [run.path]

        monkeypatch.setattr(start, "start_run", start_run)
        async with home() as viewer:
            await choose_syscall(viewer)
            await viewer.sees("Start bill", "10 arms: all-off, default, no-pti")
            await viewer.press("enter")
            await viewer.sees("Comparisons", "b Bill", "Help")
            await viewer.press("b")
            await viewer.sees("Unexplained", "waiting")
            add_rounds(run, 8)
            await viewer.until(lambda: "worse" in viewer.line_with("All together"))
            first, second = (viewer.line_with(name, "%") for name in ("Page-table", "CPU buffer"))
            assert first.index("█") < second.index("█")
            await viewer.until(lambda: "worse" in viewer.line_with("alone on", "%"))
            await viewer.press("end")
            await viewer.sees("The host's mitigations")
    assert commands == [(["twinbench", "bill", "-w", "syscall"], run.spec.plan.bill.items)]


async def test_a_bill_that_is_left_to_get_ready_waits_on_home(home, host, monkeypatch):
    booted = threading.Event()
    let_guests_report(host.backend, lambda: booted.wait(30) and AFFECTED, monkeypatch)
    async with home() as viewer:
        await choose_syscall(viewer)
        await viewer.sees("Leave it going")
        await viewer.press("escape", "question_mark")
        booted.set()
        await viewer.sees("From here to a report")
        await viewer.until(lambda: BUILDS[0].go_on)
        await viewer.press("escape", "shift+tab")
        await viewer.sees("Press Enter to go on")
        await viewer.press("enter")
        await viewer.sees("Start bill", "10 arms")


async def test_a_guest_with_nothing_active_gets_an_answer(home, host, monkeypatch):
    let_guests_report(host.backend, lambda: AFFECTED | ALL_OFF, monkeypatch)
    async with home() as viewer:
        await choose_syscall(viewer)
        await viewer.sees("nothing to bill", "L1 Terminal Fault")


async def test_a_bill_for_another_host_probes_that_host_and_stays_with_it(home, host, monkeypatch):
    uri = f"qemu+ssh://{os.getpid()}.invalid/system"
    let_guests_report(host.backend, lambda: AFFECTED, monkeypatch)
    async with home() as viewer:
        await viewer.press("B")
        await viewer.sees("A bill for another host")
        await viewer.write(uri)
        await viewer.press("enter")
        await viewer.sees("which workload?")
        await viewer.write("syscall")
        await viewer.press("enter")
        await viewer.sees("Start bill", "10 arms")
        assert "hosts" not in viewer.text
    assert host.backend.surveyed.count(uri) == 2


async def test_the_appliance_asks_whose_mitigations_before_it_reboots(home, host, monkeypatch):
    started = []
    host.backend.host = host.backend.host.changed(why_no_reboots=None, facts=facts_of("rome"))
    let_guests_report(host.backend, lambda: GUESTS["rome"], monkeypatch)
    with make_bill(paths.home() / "b1.db") as run:

        def start_run(offers, _options, command, _progress):
            started.append((command[-1], offers[0].proposal.host.by_boot))
            return [run.path]

        monkeypatch.setattr(start, "start_run", start_run)
        async with home() as viewer:
            await choose_syscall(viewer)
            await viewer.sees("Whose mitigations?", "reboots the host up to 154 times")
            await viewer.press("enter")
            await viewer.sees("Start the guest's bill", "8 arms")
            await viewer.press("enter")
            await viewer.sees("Start the host's bill", "11 arms")
            await viewer.press("enter")
            await viewer.sees("Comparisons", "b Bill")
    assert started == [("guest", False), ("host", True)]
