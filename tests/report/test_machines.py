"""Reports of runs on machines that are reached by SSH, or with a driver on one."""

import re

import pytest

from tests.support.machine_runs import (
    TWO_MACHINES,
    MachineRun,
    make_driver,
    make_machine,
    on_machines,
    on_two_machines,
    using_link,
)
from tests.support.plans import BIND, pair_with
from tests.support.runs import make_host
from twinbench.model.platform import NetworkCard
from twinbench.model.status import Fault
from twinbench.report.formats import FORMATS
from twinbench.stats.delta import Limit
from twinbench.store.reader import Run
from twinbench.store.results import read_result

CROSSED = """
factors.pti = {off.cmdline = "pti=off", on.cmdline = "pti=on"}
factors.at = {old.machine = "rack1", new.machine = "rack2"}
compare = [["off/old", "on/old"], ["off/new", "on/new"]]
workloads = ["compute"]
"""


@pytest.fixture
def start(tmp_path):
    runs = []

    def start(plan, bench, **options):
        runs.append(MachineRun(tmp_path / f"run{len(runs)}.db", plan, bench, **options))
        return runs[-1]

    yield start
    for run in runs:
        run.close()


def labels(run):
    return {label.name: label.text for label in run.result().labels}


def limiting(arm, limit):
    return lambda trial: trial._replace(limited=limit) if trial.arm == arm else trial


@pytest.mark.parametrize("kind", ["text", "md", "html"])
@pytest.mark.parametrize("hypervisor", ["VMware", None])
def test_a_machine_is_measured_directly_and_has_no_guests(start, kind, hypervisor):
    plan = pair_with('name = "bind"', 'name = "compute"').replace("pti=on", "pti=on nopcid")
    bench = on_machines(make_machine(hypervisor=hypervisor), by_boot=True)
    run = start(plan, bench, effects={"bind": -0.2, "compute": 0.1})
    run.writer.update(faults=(Fault(time=0, round=1, kind="panicked", cause="It hung", arm="on"),))
    report = run.report(kind)
    assert not re.search(r"(?i:guest|nested|qemu|vcpu)|\bNone\b", report)
    assert "Arm 'on' crashes" in run.prose() and "8 CPUs, all of its memory" in run.prose()
    found = run.json()
    assert (found["labels"], found["nested"]) == ([], False)
    assert found["capacity"]["layers"] == ["machine"]
    assumed = " ".join(found["capacity"]["assumptions"])
    assert ("no host-side CPU is left out" in assumed) == (hypervisor is None)


def test_a_share_of_a_machine_is_shown_as_one(start):
    plan = pair_with('name = "compute"') + "".join(
        f'arms.{arm}.vcpus = 2\narms.{arm}.memory = "1G"\n' for arm in ("off", "on")
    )
    prose = start(plan, on_machines(), effects={"compute": 0.1}).prose()
    assert "2 of its 8 CPUs, 1 GiB of its memory" in prose
    assert "The workload had 2 of the machine's 8 CPUs" in prose


@pytest.mark.parametrize("kind", FORMATS)
def test_arms_on_different_machines_are_labelled_in_every_format(start, kind):
    report = " ".join(start(TWO_MACHINES, on_two_machines()).report(kind).split())
    assert "This compares those machines, and not their kinds" in report
    assert "the intervals cover only these boots" in report


def test_the_label_follows_what_is_compared_and_what_was_rebooted(start):
    crossed = start(CROSSED, on_two_machines(by_boot=True), rounds=0)
    assert "these boots" not in labels(crossed)["machines"]
    assert labels(start(TWO_MACHINES.replace("rack2", "rack1"), on_machines(), rounds=0)) == {}


def test_two_machines_are_named_in_the_finding_and_size_no_fleet(start):
    bench = on_machines(make_machine(), make_machine("rack2", facts={"cpus": 4}))
    found = start(TWO_MACHINES, bench, effects={"bind": -0.2}).json()
    assert found["finding"][0].startswith("Compared with 'old' (machine rack1), arm 'new' (machine")
    assert found["capacity"]["needs"] == [] and "single machines" in found["capacity"]["withheld"]


def test_every_machine_and_the_driver_are_described_with_what_their_trials_saw(start):
    def alter(trial):
        steal = 0.9 if trial.warmup else 0.04 * (trial.arm == "new") * (trial.number % 2)
        return using_link(trial, 250 if trial.arm == "old" else 500, 1000)._replace(steal=steal)

    bench = on_machines(
        make_machine(product="VMware7,1", speed=1000),
        make_machine("rack2", "KVM", instance_type="m7i.large", system="Fedora 42", speed=1000),
        driver=make_driver(facts={"cpu_model": "Made-up EPYC"}),
    )
    run = start(TWO_MACHINES, bench, alter=alter, rounds=1)
    with Run(run.path) as reader:
        earlier = read_result(reader)
        run.add_rounds(2)
        assert read_result(reader, earlier).usage == run.result().usage != earlier.usage
    opening, _, host = run.prose().partition(" HOST ")
    assert "Machine rack2: KVM, m7i.large; Fedora 42; Made-up Xeon" in opening
    assert "Driver loadgen: bare metal; Ubuntu 24.04; Made-up EPYC; link 1 Gbit/s" in opening
    old, new, driver = re.split("Machine rack2 |Driver loadgen ", host)
    assert "product: VMware7,1" in old and "steal in trials: none reported" in old
    assert "instance type: m7i.large" in new and "2.0% on average, at most 4.0%" in new
    assert "at most 250 Mbit/s (25% of its speed)" in old
    assert "375 Mbit/s on average" in driver and "D driver: CPUs 0-7" in driver
    found = run.json()
    keys = ("machine", "steal_pct", "peak_steal_pct", "link_speed")
    assert [found["arms"][1][key] for key in keys] == ["ssh://rack2", 2, 4, 1000]
    assert (found["results"][0]["link_rate"], found["results"][0]["link_pct"]) == (500, 50)


def test_guests_with_a_driver_elsewhere_keep_their_host_and_gain_the_link(start):
    bench = make_host(
        link="network", driver=make_driver(speed=None), uplink=NetworkCard(name="br0")
    )
    prose = start(BIND, bench, rounds=1).prose()
    assert "guests run on: kvm" in prose and "link: speed unknown" in prose


@pytest.mark.parametrize(
    ("bench", "arm", "limit", "verdict"),
    [
        (on_machines(by_boot=True), "on", Limit.DRIVER, "undecided"),
        (on_machines(by_boot=True, driver=make_driver()), "on", Limit.DRIVER, "worse"),
        (on_machines(by_boot=True, driver=make_driver()), "off", Limit.LINK, "worse"),
        (on_two_machines(), "new", Limit.DRIVER, "undecided"),
        (on_two_machines(driver=make_driver()), "new", Limit.LINK, "undecided"),
        (on_two_machines(driver=make_driver()), "new", Limit.OTHER, "undecided"),
        (on_two_machines(driver=make_driver()), "old", Limit.LINK, "worse"),
    ],
)
def test_a_loss_counts_unless_a_bottleneck_of_the_losers_own_may_be_its_cause(
    start, bench, arm, limit, verdict
):
    plan = TWO_MACHINES if bench.machines[1:] else BIND
    run = start(plan, bench, effects={"bind": -0.2}, alter=limiting(arm, limit))
    row = run.json()["results"][0]
    assert (row["verdict"], row["bound"]) == (verdict, "at-least" if verdict == "worse" else None)
    assert (row["limited_by"] == "link") == (arm in ("off", "old"))


@pytest.mark.parametrize(
    ("plan", "bench", "compared"),
    [
        (BIND, on_machines(by_boot=True), True),
        (BIND.replace("pti=on", "nosmt"), on_machines(by_boot=True), False),
        (TWO_MACHINES, on_two_machines(), True),
        (
            TWO_MACHINES,
            on_machines(make_machine(), make_machine("rack2", facts={"smt": False})),
            False,
        ),
    ],
)
def test_cpu_time_is_not_compared_where_only_one_arm_has_siblings(start, plan, bench, compared):
    metrics = {row.metric.name for row in start(plan, bench, rounds=1).result().rows}
    assert ("user_cpu_per_op" in metrics) == compared


def test_steal_is_part_of_what_two_machines_are_compared_by(start):
    def steal(trial):
        slowed = {name: 2 * value for name, value in trial.metrics.items()}
        return trial._replace(metrics=slowed, steal=0.5) if trial.number == 3 else trial

    one, two = (
        start(plan.replace("bind", "compute"), bench, alter=steal, noise=0).result().rows[0]
        for plan, bench in ((BIND, on_machines()), (TWO_MACHINES, on_two_machines()))
    )
    assert (one.set_aside, two.set_aside) == (12, 0)


@pytest.mark.parametrize("typed", [(), ("--allow-reboot",)])
def test_the_command_to_reproduce_gives_no_leave_that_was_not_typed(start, typed):
    words = ("twinbench", "run", "p", "--connect", "ssh://rack1", "--driver", "loadgen", *typed)
    run = start(BIND, on_machines(by_boot=True, driver=make_driver()), rounds=0, command=words)
    assert run.json()["command"] == f"{' '.join(words)} --scale smoke"
    assert "Each round reboots rack1" in run.prose()
    assert "reboots nothing" in start(BIND, on_machines(), rounds=0).prose()
