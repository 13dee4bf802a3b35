from tests.support.bills import add_rounds, make_bill
from tests.support.observations import AFFECTED, ALL_OFF, guest
from twinbench import paths
from twinbench.campaigns import bill
from twinbench.service import starting as launch
from twinbench_tui.bill import screen


async def choose_syscall(viewer):
    await viewer.sees("m Bill", "Help")
    await viewer.press("m")
    await viewer.sees("which workload?")
    await viewer.write("syscall")
    await viewer.press("enter")


async def test_a_bill_starts_from_home_and_its_waterfall_grows(home, monkeypatch):
    commands = []
    monkeypatch.setattr(screen, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(bill, "probe_guest", lambda *_: guest()[1])
    with make_bill(paths.home() / "b1.db") as run:

        def start_run(proposal, command, _progress):
            commands.append((command, proposal.plan.bill))
            return run.path

        monkeypatch.setattr(launch, "start_run", start_run)
        async with home() as viewer:
            await choose_syscall(viewer)
            await viewer.sees("Start bill", "6 arms: all-off, default, no-pti")
            await viewer.press("enter")
            await viewer.sees("Comparisons", "b Bill", "Help")
            await viewer.press("b")
            await viewer.sees("Unexplained", "waiting")
            add_rounds(run, 8)
            await viewer.until(lambda: "worse" in viewer.line_with("All together"))
            first, second = (viewer.line_with(name, "%") for name in ("Page-table", "CPU buffer"))
            assert first.index("█") < second.index("█")
            await viewer.press("end")
            await viewer.sees("The host's mitigations")
    assert commands == [(["twinbench", "bill", "-w", "syscall"], run.spec.plan.bill)]


async def test_a_guest_with_nothing_active_gets_an_answer(home, monkeypatch):
    monkeypatch.setattr(bill, "probe_guest", lambda *_: guest(base=AFFECTED | ALL_OFF)[1])
    async with home() as viewer:
        await choose_syscall(viewer)
        await viewer.sees("nothing to bill", "L1 Terminal Fault")
