import contextlib
import os

import pytest

from tests.support.hosts import kvm_host
from tests.support.runs import make_host
from tests.tui.viewer import SMALL, Viewer
from twinbench.errors import HostError
from twinbench.model.requests import RunOptions
from twinbench.model.status import Failure
from twinbench.service import steering
from twinbench.service.plans import open_plan
from twinbench.service.proposing import propose_run
from twinbench.service.reports import read_results
from twinbench.service.starting import start_run
from twinbench.store.catalog import run_files
from twinbench_tui.app import TwinbenchApp
from twinbench_tui.hosts.screen import HostsScreen
from twinbench_tui.watching import screen as watching

LOST = Failure(message="The connection to qemu+ssh://south/system was lost.")


@pytest.fixture
def runs(make_run):
    def on(place, host, effect, **bench):
        bench = make_host(uri=f"qemu+ssh://{host}/system", hostname=host, **bench)
        effects = {"syscall": effect}
        return make_run(name=f"3f2a91{place}", host=host, bench=bench, effects=effects, noise=0)

    return on("01", "north", 0.1), on("02", "south", 0.3, why_emulated="No."), on("03", "west", 0)


@pytest.fixture
def view_hosts(runs, hurry):
    @contextlib.asynccontextmanager
    async def open_viewer(leave_when_done=False):
        results = read_results(run.path for run in runs)
        app = TwinbenchApp(HostsScreen(results, leave_when_done=leave_when_done))
        async with app.run_test(size=SMALL, notifications=True) as pilot:
            await (viewer := Viewer(pilot)).sees("> north", "Help")
            yield viewer

    return open_viewer


async def test_hosts_stand_side_by_side_and_follow_their_runs(runs, view_hosts):
    north, south, _ = runs
    async with view_hosts() as viewer:
        north.add_rounds(6)
        south.begin_round()
        south.measure(0)
        await viewer.sees("+10.0%", "~+30.0%", "round 7 of 8", "round 1 of 8", "EMULATED")
        assert viewer.line_with("syscall", "+10.0%", "worse", "~+30.0%", "provisional")
        south.end("failed", LOST)
        await viewer.press("right")
        await viewer.sees("1 failed", f"south: {LOST.message}", "1 to 2 of 3 hosts")
        await viewer.press("right")
        await viewer.sees("> west", "2 to 3 of 3 hosts")


async def test_a_host_is_opened_and_left_again(view_hosts):
    async with view_hosts() as viewer:
        await viewer.press("right", "enter")
        await viewer.sees("south 3f2a9102", "Comparisons", "Hosts")
        await viewer.press("escape")
        await viewer.sees("> south")


async def test_each_key_reaches_the_hosts_that_it_applies_to(runs, view_hosts, monkeypatch):
    sent = set()
    monkeypatch.setattr(
        steering, "_steer_run", lambda file, order, _: sent.add(f"{order.command} {file.stem[-2:]}")
    )
    runs[1].end("failed", LOST)
    runs[2].end("finished")
    async with view_hosts() as viewer:
        await viewer.press("p", "P", "s")
        await viewer.sees("Stop the run on every host?")
        await viewer.press("y")
        await viewer.until(lambda: len(sent) == 3)
    assert sent == {"pause 01", "resume 02", "stop 01"}


async def test_the_screen_is_left_only_once_every_host_has_ended(runs, view_hosts, monkeypatch):
    monkeypatch.setattr(watching, "LINGER_SECONDS", 0.01)
    async with view_hosts(leave_when_done=True) as viewer:
        runs[0].end("failed", LOST)
        runs[1].end("finished")
        await viewer.sees("1 failed", "finished")
        await viewer.pilot.pause(0.1)
        assert viewer.app.return_code is None
        runs[2].end("finished")
        await viewer.until(lambda: viewer.app.return_code == 0)


async def test_home_opens_a_run_among_its_other_hosts(runs, home):
    async with home() as viewer:
        await viewer.sees("south: ")
        await viewer.press("tab", "down", "enter")
        await viewer.sees("> south", "3 hosts")
        await viewer.press("h")
        await viewer.sees("Plans")


async def test_a_host_that_was_never_reached_is_opened_and_resumed_from_there(
    home, host, save_plan
):
    save_plan()
    north, south = (f"qemu+ssh://{name}{os.getpid()}.invalid/system" for name in "ns")
    up = {north}

    def survey(uri):
        if uri not in up:
            raise HostError("It is switched off.")
        return kvm_host(uri=uri, hostname=uri)

    async with home() as viewer:
        host.backend.host, options = survey, RunOptions(1, uris=(north, south))
        start_run(propose_run(open_plan("tiny"), options), options, ["twinbench"], print)
        await viewer.sees("failed", "finished")
        await viewer.press("tab", "enter")
        await viewer.sees("not reached")
        await viewer.press("right", "enter")
        await viewer.sees("The run failed", "It is switched off.")
        await viewer.press("a", "escape", "enter", "escape")
        up.add(south)
        await viewer.press("p")
        await viewer.sees("FINISHED", "+20.0%")
        await viewer.press("escape")
        await viewer.until(lambda: viewer.text.count("finished, 1 round") == 2)


async def test_a_plan_starts_on_other_hosts_which_are_asked_only_on_enter(home, host, save_plan):
    save_plan()
    uris = [f"xen+ssh://{name}{os.getpid()}.invalid" for name in "ns"]
    async with home() as viewer:
        host.backend.host = lambda uri: kvm_host(uri=uri, hostname=uri)
        await viewer.press("enter")
        await viewer.sees("Start tiny", "Estimate")
        await viewer.press("tab", "tab", "tab", *"5%", "tab")
        await viewer.write(" ".join(uris))
        await viewer.sees("Enter checks the plan against these hosts")
        assert not [uri for uri in host.backend.surveyed if uri.startswith("xen")]
        await viewer.press("enter")
        await viewer.sees("Estimate")
        await viewer.press("f2")
        await viewer.sees("As it would run", f"On n{os.getpid()}.invalid: A tiny plan", "vCPUs")
        await viewer.press("escape", "enter")
        await viewer.sees("2 hosts")
    [first, _] = read_results(run_files())
    words = ("--fail-if-worse", "5%", "--connect", uris[0], "--connect", uris[1])
    assert (first.spec.command[3:], first.status.limit) == (words, 0.05)
