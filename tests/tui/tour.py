"""A walk through every screen and kind of dialog, for the checks that all of them must pass."""

import time

from tests.support.bills import add_rounds, make_bill
from tests.support.bisecting import Runners, plan_of
from tests.support.made_up_appliance import MadeUpAppliance
from tests.support.nights import add_nights_with_a_new_kernel
from tests.support.profiles import READ, USUAL, add_profile
from tests.support.runs import PAIR, make_host
from twinbench import paths
from twinbench.appliance.notices import add_notice
from twinbench.model.requests import RunOptions
from twinbench.progress import Update
from twinbench.service.bisecting import prepare_bisection, start_bisection
from twinbench.service.builder import Builder
from twinbench.service.plans import open_plan
from twinbench.service.saved_machines import save_machine
from twinbench_tui.bisection import BisectionScreen
from twinbench_tui.home.screen import HomeScreen

SWEEP = PAIR.replace("?", "").replace('"syscall"', '"syscall-rate", rate = [100, 900]')


def _ended(run):
    run.add_rounds(6)
    run.end()
    return run


# Each stage sets the scene, and returns the first screen and its stops: keys, and what then shows.


def plans(monkeypatch, **_):
    def build(_builder, _definition, progress, _refresh):
        progress(Update("Image base, step 2 of 4: making the disk", "mke2fs 1.47.0", 0.4))
        time.sleep(120)  # in a daemon's thread

    monkeypatch.setattr(Builder, "run", build)
    save_machine("rack1")
    return HomeScreen(), [
        ("", "can measure"),
        ("?", "From here to a report"),
        ("escape d", "What doctor found"),
        ("escape enter", "a round"),
        ("x", "Write a whole number"),
        ("escape e", "2 arms"),
        ("down down enter down down", "Change"),
        ("escape escape R", "Replay a footprint"),
        ("escape v", "Quick comparison"),
        ("escape M", "Set it to performance"),
        ("+", "Add a machine"),
        ("escape -", "Forget this machine"),
        ("escape escape i", "not built"),
        ("enter", "40%"),
        ("shift+tab enter", "mke2fs"),
        ("escape ctrl+p", "Search for commands"),
    ]


def runs(make_run, **_):
    _ended(make_run(SWEEP, name="aaaa"))
    _ended(make_run(SWEEP, name="bbbb", bench=make_host(why_emulated="No KVM."), effects=_slower))
    return HomeScreen(), [
        ("", "bbbb"),
        ("tab c", "Mark two or more"),
        ("space space c", "never pooled"),
        ("r", "Results of 2 runs"),
        ("] ]", "2 of 2"),
        ("right", "verdict"),
        ("F", "Your fleet"),
        ("escape x", "format"),
        ("escape enter", "Which comparison"),
        ("enter", "by round"),
        ("2", "median"),
        ("3", "so far"),
        ("4", "Metrics"),
        ("5", "by rate"),
        ("6", "newest first"),
        ("7", "Console"),
        ("h enter", "Comparisons"),
        ("m", "Steer this run"),
        ("escape w", "Warnings"),
    ]


def _slower(_point, arm):
    return 0.3 * (arm.name == "on")


def hosts(make_run, **_):
    for place, name in enumerate(("north", "south"), 1):
        bench = make_host(uri=f"qemu+ssh://{name}/system", hostname=name)
        make_run(name=f"3f2a910{place}", host=name, bench=bench, effects=_slower).add_rounds(6)
    return HomeScreen(), [("", "2 live"), ("tab enter", "2 hosts"), ("enter", "Comparisons")]


def why(make_run, **_):
    run = _ended(make_run(effects={"syscall": 0.5}))
    add_profile(run.path, USUAL | {f"{READ};security_file_permission": 5})
    return HomeScreen(), [
        ("", "Profile of"),
        ("tab enter", "Comparisons"),
        ("W", "Why: syscall"),
    ]


def bill(**_):
    with make_bill(paths.home() / "runs" / "b1.db") as run:
        add_rounds(run, 8)
        run.end()
    return HomeScreen(), [("", "finished"), ("tab enter", "Comparisons"), ("b", "All together")]


def history(**_):
    add_nights_with_a_new_kernel()
    return HomeScreen(), [("", "#nightly"), ("H", "History of bench")]


def bisection(monkeypatch, save_plan, **_):
    Runners(monkeypatch).unbootable.add("c4")
    save_plan("row", plan_of([1] * 6 + [1.3] * 4))
    asked = prepare_bisection(open_plan("row"), RunOptions(), None, ["twinbench"])
    file = start_bisection(asked, anew=False, allow_reboot=False, progress=None)
    return BisectionScreen(file), [("", "The first bad arm"), ("enter", "step 1")]


def appliance(monkeypatch, tmp_path, **_):
    MadeUpAppliance(tmp_path / "root", monkeypatch)
    add_notice("user-data, line 3: cloud-init ignores 'hostnam'.")
    return HomeScreen(), [("", "192.0.2.10"), ("O", "Runs and reports"), ("n escape", "Plans")]


STAGES = [plans, runs, hosts, why, bill, history, bisection, appliance]


async def walk(viewer, stops):
    for keys, sight in stops:
        await viewer.press(*keys.split())
        await viewer.sees(sight)
        await viewer.pilot.pause(0.1)
        yield sight
