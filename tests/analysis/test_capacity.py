import json
import re
from dataclasses import replace

import pytest

from tests.support.plans import BIND, pair_with
from tests.support.runs import make_host
from twinbench.analysis.fleet import Fleet
from twinbench.analysis.result import ArmResult
from twinbench.model.host import HostFacts
from twinbench.model.spec import Imported
from twinbench.report.formats import render

LOSS = {"effects": {"bind": -0.2}, "noise": 0}
FAST_ARM = {"effects": lambda _, arm: 0.25 * (arm.name == "good"), "noise": 0}


def two_arms(first, second, workloads='"bind"'):
    return f"arms.{first}\narms.{second}\nworkloads = [{workloads}]"


def capacity_of(result):
    return json.loads(render("json", [result]))["capacity"]


def test_a_fifth_less_throughput_needs_a_quarter_more_with_its_interval(start):
    report = start(BIND, 6, effects={"bind": -0.2}).json()
    row, [need] = report["results"][0], report["capacity"]["needs"]
    for ours, theirs in [("extra", "change"), ("low", "high"), ("high", "low")]:
        expected = 100 / (1 + row[f"{theirs}_pct"] / 100) - 100
        assert need[f"{ours}_pct"] == pytest.approx(expected, abs=0.001)
    assert need["low_pct"] < 25 < need["high_pct"] and need["hosts"] is None


@pytest.mark.parametrize(
    ("fleet", "hosts", "busy"),
    [
        (Fleet(40), 50, None),
        (Fleet(3), 4, None),
        (Fleet(40, 0.6), 50, 75),
        (Fleet(40, 0.6, 0.75), 40, 75),
        (Fleet(40, 0.8, 0.5), 80, 100),
    ],
)
def test_a_fleet_is_answered_in_whole_hosts(start, fleet, hosts, busy):
    run = start(BIND, 4, **LOSS)
    [need] = run.json(fleet=fleet)["capacity"]["needs"]
    assert (need["hosts"], need["add_hosts"]) == (hosts, hosts - fleet.hosts)
    assert need["low_hosts"] <= hosts <= need["high_hosts"]
    assert need["utilisation_if_none_pct"] == busy
    assert f"or {hosts} hosts where there are {fleet.hosts} today" in run.prose(fleet=fleet)


@pytest.mark.parametrize(
    ("today", "extra", "hosts"),
    [
        (40, 0.3008, 52),
        (40, 0.302, 53),
        (1, 0.01, 2),
        (10_000, 0.25, 12_500),
        (10_000, 2e-5, 10_001),
    ],
)
def test_hosts_are_rounded_up_unless_the_shortfall_is_too_small_to_measure(today, extra, hosts):
    assert Fleet(today).hosts_for(extra) == hosts


@pytest.mark.parametrize(
    ("workload", "basis"),
    [
        ('name = "bind-ramp"', "CPU per operation"),
        ('name = "gzip"', "CPU per operation"),
        ('name = "job", run = "true"', "time per job"),
    ],
)
def test_a_fifth_more_cpu_or_time_needs_a_fifth_more(start, workload, basis):
    run = start(pair_with(workload), 4, effects=lambda _, arm: 0.2 * (arm.name == "on"), noise=0)
    [need] = run.json()["capacity"]["needs"]
    assert (need["basis"], need["extra_pct"]) == (basis, 20)


@pytest.mark.parametrize(
    ("name", "rounds", "reason"),
    [
        ("syscall", 4, "microbenchmark"),
        ("udp-jitter", 4, "jitter is neither throughput"),
        ("bind", 1, "too few rounds"),
        ("bind", 0, "no valid round"),
    ],
)
def test_what_cannot_size_a_fleet_gets_a_reason_and_no_figure(start, name, rounds, reason):
    run = start(pair_with(f'name = "{name}"'), rounds, effects={name: 0.5})
    assert run.json(fleet=Fleet(40))["capacity"]["needs"] == []
    assert re.search(f"No figure for - {name}: [^.]*{reason}", run.prose())


@pytest.mark.parametrize(
    ("bench", "seen", "reason"),
    [
        ({"why_emulated": "No KVM."}, {}, "emulated"),
        ({"nested": True}, {}, "inside another"),
        ({"host_is_guest": True}, {}, "inside another"),
        ({}, {"vulnerabilities": {"meltdown": "Not affected"}, "cpu_bugs": ()}, "forced"),
    ],
)
def test_emulated_nested_and_forced_results_get_no_advice(start, bench, seen, reason):
    run = start(BIND, bench=make_host(**bench), **LOSS)
    run.add_observed_rounds(4, {"on": seen})
    capacity = run.json(fleet=Fleet(40))["capacity"]
    assert reason in capacity["withheld"]
    assert capacity["needs"] == capacity["advice"] == []
    for kind in ("text", "md", "html", "junit"):
        report = " ".join(run.report(kind, fleet=Fleet(40)).split())
        assert "more capacity" not in report and "50 hosts" not in report


def test_the_assumptions_say_what_was_measured_and_how_full_the_host_was(start):
    text = start(BIND, 4, **LOSS).prose(host=HostFacts(cpus=8, memory=2**34, smt=True))
    assert "Layers measured: the guest's settings. Not measured" in text
    assert "the host's settings, SMT (on)" in text
    assert "Host-side CPU is not counted" in text
    assert "1 vCPU of the host's 8 CPUs (12%) and 512 MiB of its 16 GiB" in text


@pytest.mark.parametrize(
    ("control", "arm", "layers"),
    [
        ({}, {"cmdline": "nosmt"}, ["guest"]),
        ({}, {"host_cmdline": "mitigations=auto,nosmt"}, ["host", "smt"]),
        ({}, {"xen_cmdline": "xpti=false"}, ["host"]),
        ({"virt": "metal"}, {"virt": "metal", "cmdline": "nosmt"}, ["host", "smt"]),
        ({"virt": "metal"}, {}, ["virtualization"]),
        ({}, {}, []),
    ],
)
def test_the_layers_come_from_the_keys_in_which_the_arms_differ(start, control, arm, layers):
    result = start(two_arms("a = {}", "b = {}"), 4, **LOSS).result()
    plan = result.spec.plan
    arms = [each.changed(**keys) for each, keys in zip(plan.arms, (control, arm), strict=True)]
    spec = result.spec.changed(plan=plan.changed(arms=arms))
    assert capacity_of(replace(result, spec=spec))["layers"] == layers


def test_trials_with_no_host_and_no_boots_get_the_arithmetic_and_say_what_is_unknown(start):
    result = start(BIND, 4, bench=make_host(uri=""), **LOSS).result(fleet=Fleet(40))
    spec = result.spec.changed(origin=Imported(source="trials.csv"))
    arms = tuple(ArmResult(each.arm, None) for each in result.arms)
    result = replace(result, spec=spec, arms=arms, host=HostFacts(), differences={})
    capacity = capacity_of(result)
    assert (capacity["needs"][0]["hosts"], capacity["layers"]) == (50, None)
    for kind in ("text", "md", "html"):
        report = " ".join(render(kind, [result]).split())
        assert "unknown which layers were measured" in report and "not booted" not in report


def test_a_saving_from_less_protection_is_called_its_price(start):
    run = start(two_arms("on = {}", 'good.cmdline = "pti=off"'), 4, **FAST_ARM)
    assert "gives up protection from Meltdown. What it saves is the price" in run.prose()
    assert run.json()["capacity"]["advice"] == []


PV = {"vulnerabilities": {"meltdown": "Unknown (XEN PV detected)"}, "cpu_flags": ("fpu",)}
OLD, NO_PCID = {"kernel": "6.1.0-39-amd64"}, {"cpu_flags": ("fpu", "pti")}
HVM = {"disk_driver": "vbd"}
MOVES = [
    ('bad.virt = "xen-pv"', 'good.virt = "xen-hvm"', PV, "Moving from Xen PV to HVM"),
    ('bad.kernel = "6.1"', 'good.kernel = "6.12"', OLD, "Moving from Linux 6.1.0"),
    ('bad.cpu = "-pcid"', "good = {}", NO_PCID, "Exposing PCID"),
]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("bad", "good", "seen", "move"), MOVES)
def test_a_move_that_was_measured_is_advised_whichever_arm_is_the_control(
    start, bad, good, seen, move, order
):
    run = start(two_arms(*(bad, good)[::order]), **FAST_ARM)
    run.add_observed_rounds(4, {"bad": seen, "good": HVM})
    [advice] = run.json()["capacity"]["advice"]
    assert advice.startswith(move)
    assert "(arm 'bad' to 'good') was better on bind (throughput " in advice
    assert ("+25.0% in 'good', +24." if order == 1 else "-20.0% in 'bad', -20.") in advice


@pytest.mark.parametrize(
    ("bad", "good", "seen", "options"),
    [
        ('bad.kernel = "6.1"', 'good.kernel = "6.12"', OLD, {"noise": 0}),
        ('bad.kernel = "6.1"', 'good = {kernel = "6.12", vcpus = 2}', OLD, FAST_ARM),
        ('bad.kernel = "newest"', 'good.kernel = "6.12"', {"kernel": "6.17.1"}, FAST_ARM),
        ('bad.virt = "xen-pv"', 'good = {virt = "xen-hvm", cmdline = "pti=off"}', PV, FAST_ARM),
    ],
    ids=["no gain", "confounded", "the older is faster", "less protected"],
)
def test_no_other_move_is_advised(start, bad, good, seen, options):
    run = start(two_arms(bad, good), **options)
    run.add_observed_rounds(4, {"bad": seen, "good": HVM})
    capacity = run.json()["capacity"]
    assert capacity["needs"] and capacity["advice"] == []


def test_a_move_names_what_it_made_worse(start):
    run = start(two_arms(*MOVES[1][:2], '"bind", "syscall"'), **FAST_ARM)
    run.add_observed_rounds(5, {"bad": OLD})
    assert run.json()["capacity"]["advice"][0].endswith("It was worse on syscall.")


def test_pcid_is_advised_where_it_lowered_the_cost_of_isolation(start):
    plan = """
    factors.pti = {off.cmdline = "pti=off", on.cmdline = "pti=on"}
    factors.cpu = {pcid = {}, none.cpu = "-pcid"}
    workloads = ["syscall"]
    """
    costs = {"on/pcid": 0.1, "on/none": 0.4}
    run = start(plan, effects=lambda _, arm: costs.get(arm.name, 0), noise=0)
    run.add_observed_rounds(5, {"on/none": NO_PCID, "off/none": {"cpu_flags": ("fpu",)}})
    assert run.json()["capacity"]["advice"] == [
        "Exposing PCID to guests (arm 'on/none' to 'on/pcid') lowered the cost of pti on syscall."
    ]


@pytest.mark.parametrize("meltdown", ["Mitigation: PTI", "Vulnerable"])
def test_a_newer_host_kernel_is_advised_unless_the_host_is_then_more_exposed(start, meltdown):
    plan = two_arms('bad.host_kernel = "6.1"', 'good.host_kernel = "6.12"')
    result = start(plan, 4, **FAST_ARM).result()
    hosts = {"bad": OLD, "good": {"vulnerabilities": {"meltdown": meltdown}}}

    def with_host(each):
        host = each.boot.observation.changed(**(hosts[each.arm.name]))
        return replace(each, boot=each.boot.changed(host=host))

    text = render("text", [replace(result, arms=tuple(map(with_host, result.arms)))])
    exposed = meltdown == "Vulnerable"
    assert ("Moving the host from Linux 6.1.0" in text) != exposed
    assert ("host exposed to: Meltdown (CVE-2017-5754)" in text) == exposed
    assert "Layers measured: the host's settings." in text
