import os
import re

import pytest

from tests.support.runs import EIGHT_ARMS, PAIR, make_host
from tests.tui.ssh import make_machine, on_machines
from tests.tui.viewer import MIDDLE, SMALL
from twinbench.machines.local_queue import QueuePlace
from twinbench.model.placement import Placement
from twinbench.model.status import Activity
from twinbench.plan.model import Arm
from twinbench.service.reports import read_results
from twinbench_tui.live import now
from twinbench_tui.live.loads import list_parts

SERVER = PAIR.replace('"syscall"', '"bind"')
OWN_QUEUE = f"qemu+ssh://queue{os.getpid()}.invalid/system"  # it is never contacted


def measure(run, running, steal=0.0, host_load=None, **loads):
    """Trials of the first point with those loads, which are halved in the control's."""
    add_trial = run.writer.add_trial

    def loaded(attempt, trial):
        share = 0.5 if trial.arm == run.spec.plan.arms[0].name else 1
        for part, load in loads.items():
            trial = trial.with_load(part, load * share if part == "arm" else load)
        add_trial(attempt, trial._replace(steal=steal * share))

    run.writer.add_trial = loaded
    run.begin_round()
    run.measure(0, trials=2)
    activity = Activity(phase="measuring", point=0, arm=running, host_load=host_load)
    run.writer.update(activity=activity)


def parts(run):
    arms, others = list_parts(*read_results([run.path]))
    return {part.name: part for part in arms + others}


async def test_the_panel_has_the_running_arm_the_cpus_the_loads_and_steal(make_run, view):
    run = make_run(SERVER, driver=Arm(name="driver"))
    async with view(run, MIDDLE) as viewer:
        measure(run, "on", steal=0.024, host_load=0.31, arm=0.9, driver=0.4)
        await viewer.sees("▶ on", "31%")
        assert re.search(r"▶ on +2 .* 90% +2\.4%", viewer.text)
        assert re.search(r"  off +2 +paused +45% +1\.2%", viewer.text)
        assert re.search(r"driver +1 .* 40% +│", viewer.text)
        assert re.search(r"host +all .* 31%", viewer.text)
        run.writer.update(activity=Activity(phase="booting"))
        await viewer.no_longer_sees("▶ on")
        assert not re.search(r" (90|45|40|31)%", viewer.text)
        run.end()
        await viewer.no_longer_sees("steal")


async def test_a_small_screen_says_the_same_in_one_line(make_run, view):
    run = make_run()
    measure(run, "on", steal=0.024, host_load=0.31, arm=0.9, dom0=0.2)
    async with view(run, SMALL) as viewer:
        await viewer.sees("▶ on · CPU 2 · load: arm 90%, dom0 20%, host 31% · steal 2.4%")


async def test_of_many_arms_the_running_one_is_in_sight(make_run, view):
    run = make_run(EIGHT_ARMS + 'workloads = ["syscall", "compute", "bind"]')
    measure(run, "on/large/two", arm=0.9)
    async with view(run, MIDDLE) as viewer:
        await viewer.sees("of 8 arms")
        assert re.search(r"▶ on/large/two +2-3 ", viewer.text)


def test_what_was_not_measured_is_absent(make_run):
    run = make_run()
    measure(run, "on")
    assert {name: part.load for name, part in parts(run).items()} == {"off": None, "on": None}


CROWDED = make_host(placement=Placement(arms=(0,), driver=(0,), controller=(0,)))


@pytest.mark.parametrize(
    ("plan", "host", "steal"),
    [
        (PAIR, make_host(), 0),
        (SERVER, CROWDED, None),
        (
            PAIR.replace("cmdline", "memory").replace("pti=off", "1G").replace("pti=on", "2G"),
            on_machines(make_machine("a")),
            None,
        ),
    ],
)
def test_no_steal_is_shown_only_where_some_would_have_been_counted(make_run, plan, host, steal):
    run = make_run(plan, bench=host)
    measure(run, "on")
    assert parts(run)["on"].steal == steal


@pytest.mark.parametrize(("size", "words"), [(SMALL, "queue: 1 behind"), (MIDDLE, "What does pa")])
async def test_the_queue_follows_runs_as_they_come_and_go(make_run, view, monkeypatch, size, words):
    monkeypatch.setattr(now, "QUEUE_SECONDS", 0.1)
    run = make_run(PAIR.replace("What does", "Does"), bench=make_host(uri=OWN_QUEUE))
    make_run(name="0000aaaa")
    with QueuePlace(OWN_QUEUE, run.spec.id) as place, place.turn(None):
        async with view(run, size) as viewer:
            with QueuePlace(OWN_QUEUE, "0000aaaa", 290):
                await viewer.sees("1 behind", words)
                assert size == SMALL or viewer.line_with("0000aaaa", "up to 5 min")
            await viewer.no_longer_sees("1 behind")


def test_runs_that_other_machines_started_count_as_ahead(make_run):
    run = make_run()
    run.writer.update(activity=Activity(ahead=2))
    [result] = read_results([run.path])
    assert now._sum_up([], result) == "2 ahead"
