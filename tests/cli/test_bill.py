import os
from types import SimpleNamespace

import pytest

from tests.support.bills import COSTS, add_rounds, let_guests_report, make_bill
from tests.support.hosts import kvm_host
from tests.support.observations import AFFECTED, ALL_OFF, guest
from twinbench.errors import TwinbenchError
from twinbench.mitigations.bill import draw_up_bill
from twinbench.model.requests import RunOptions
from twinbench.plan.model import Bill
from twinbench.planning.proposal import propose
from twinbench.service import starting
from twinbench.service.billing import prepare_bill

MOVED = {"no-pti": {"spectre_v2": "Mitigation: IBRS"}, "all-off": {"l1tf": "Vulnerable"}}


@pytest.fixture
def probe(twinbench, backend, monkeypatch):
    """The guest reports `probe.sysfs`."""
    # An address of its own gives it a queue that no real run shares.
    backend.host = kvm_host(uri=f"qemu+ssh://{os.getpid()}.invalid/system")
    probe = SimpleNamespace(sysfs=AFFECTED)
    probe.arms = let_guests_report(backend, lambda: probe.sysfs, monkeypatch)
    return probe


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with make_bill(tmp_path_factory.mktemp("bill") / "b1.db", ("syscall", "bind")) as run:
        add_rounds(run, 12, MOVED)
        run.end()
    return run.path


def test_the_plan_follows_from_one_probe_and_counts_the_remainder(twinbench, probe, monkeypatch):
    proposals = []

    def start_run(offers, *_):
        proposals.append(offers[0].proposal)
        raise TwinbenchError("far enough")

    monkeypatch.setattr(starting, "start_run", start_run)
    ended = twinbench("bill", "-w", "syscall", "fork", "--rounds", 3, "--scale", "smoke")
    assert "Active: Page-table isolation (pti=off)" in ended.err
    [proposal], [arm] = proposals, probe.arms
    assert arm == proposal.plan.arm("default")
    assert (len(proposal.plan.arms), proposal.budget.rounds, proposal.scale) == (10, 3, "smoke")
    assert proposal.specify("", ()).family == 2 * (3 * 4 + 1 + 1)


def test_mistakes_show_before_the_probe_boots(twinbench, probe):
    assert "syscall" in twinbench("bill", "-w", "sycsall").err
    assert twinbench("bill", "-w", "syscall", "--detach", "--fail-if-worse", "5%").status == 2
    hosts = [f"--connect=qemu+ssh://{name}.invalid/system" for name in "ab"]
    assert "for one host" in twinbench("bill", "-w", "syscall", *hosts).err
    assert probe.arms == []


def test_a_guest_with_nothing_active_gets_an_answer_and_no_run(twinbench, probe):
    probe.sysfs = AFFECTED | ALL_OFF
    ended = twinbench("bill", "-w", "syscall")
    assert (ended.status, "nothing to bill" in ended.out, "L1 Term" in ended.out) == (0, True, True)
    result = twinbench("bill", "-w", "syscall", "--json").json
    assert (result["run"], result["bill"]["items"]) == (None, [])


def test_a_guest_that_reports_nothing_is_not_called_free_of_cost(twinbench, probe):
    probe.sysfs = {}
    ended = twinbench("bill", "-w", "syscall")
    assert (ended.status, "does not say which" in ended.err) == (2, True)


def test_the_lines_add_up_and_the_unexplained_part_stands_alone(twinbench, finished):
    waterfalls = twinbench("report", finished, "--json").json["bill"]["waterfalls"]
    assert [each["metric"] for each in waterfalls] == ["time", "throughput"]
    for each in waterfalls:
        steps = [*each["items"], each["remainder"], each["total"]]
        for step, share in zip(steps, (30, 10, 5, 0, 5, 50), strict=True):
            assert step["low_pct"] < share < step["high_pct"] < share + 3
        assert [step["verdict"] for step in steps[2:]] == ["worse", "same", "differs", "worse"]
        shares = [step["share_pct"] for step in steps]
        assert sum(shares[:-1]) == pytest.approx(shares[-1], abs=0.001)


def test_only_what_a_switch_moves_beyond_its_own_line_is_a_side_effect(twinbench, finished):
    effects = twinbench("report", finished, "--json").json["bill"]["side_effects"]
    assert [(each["arm"], each["file"], each["overlaps"]) for each in effects] == [
        ("no-pti", "spectre_v2", "Indirect-branch defences"),
        ("all-off", "l1tf", None),
    ]


@pytest.mark.parametrize("kind", ["text", "md", "html"])
def test_every_report_shows_the_bill_and_advises_nothing_off(twinbench, finished, kind):
    report = " ".join(twinbench("report", finished, "--format", kind).out.split())
    for said in (
        "Page-table isolation accounts for 30.",
        "Unexplained",
        "Meltdown (CVE-2017-5754)",
        "mds=off mmio_stale_data=off",
        "pti=off also changes spectre_v2",
        "What a guest cannot switch off",
        "no advice to go without",
    ):
        assert said in report
    assert "gain" not in report.replace("gainst", "")


@pytest.mark.parametrize("rounds", [0, 1, 5])
def test_a_bill_can_be_reported_before_it_has_useful_intervals(twinbench, tmp_path, rounds):
    with make_bill(tmp_path / "b2.db", noise=0.5) as run:
        add_rounds(run, rounds)
        for kind in ("text", "html"):
            assert "Unexplained" in twinbench("report", run.path, "--format", kind).out
        [waterfall] = twinbench("report", run.path, "--json").json["bill"]["waterfalls"]
    assert (waterfall["remainder"]["low_pct"] is None) == (rounds < 5)


def time_if_they_interact(arm):
    """Isolation and clearing cost 0.8 only together. Either of the other two alone costs 0.2."""
    names = [name.removeprefix("no-") for name in COSTS]
    on = {x for x in names if arm.name in ("default", f"only-{x}")}
    on |= {x for x in names if arm.name.startswith("no-") and arm.name != f"no-{x}"}
    return 1 + 0.8 * ({"pti", "verw"} <= on) + 0.2 * bool(on & {"spectre-v1", "spectre-v2"})


def test_lines_that_interact_are_bracketed_in_every_format(twinbench, tmp_path):
    with make_bill(tmp_path / "b3.db", ("syscall", "bind"), time_of=time_if_they_interact) as run:
        add_rounds(run, 12)
        run.end()
    truths = {"no-pti": (40, 0), "no-verw": (40, 0), "no-spectre-v1": (0, 10)}
    for waterfall in twinbench("report", run.path, "--json").json["bill"]["waterfalls"]:
        items = {item["arm"]: item for item in waterfall["items"]}
        for arm, (off, on) in truths.items():
            item, alone, bracket = items[arm], items[arm]["alone_on"], items[arm]["bracket"]
            assert item["interacts"] and alone["low_pct"] < on < alone["high_pct"] < on + 3
            assert alone["verdict"] == ("worse" if on else "same")
            assert bracket["low_pct"] < min(off, on) < max(off, on) < bracket["high_pct"]
    for kind in ("text", "md", "html"):
        report = " ".join(twinbench("report", run.path, "--format", kind).out.split())
        assert "depends on what else is on. The line for" in report
        assert "accounts for" not in report and report.count("alone on") >= 8


def test_lines_that_add_up_are_not_said_to_interact(twinbench, finished):
    for waterfall in twinbench("report", finished, "--json").json["bill"]["waterfalls"]:
        for item, share in zip(waterfall["items"], (30, 10, 5, 0), strict=True):
            assert item["alone_on"]["low_pct"] < share < item["alone_on"]["high_pct"]
            assert not item["interacts"]


def test_a_host_without_the_memory_for_all_arms_gets_the_whole_bill_in_turns(
    twinbench, probe, backend
):
    backend.host = backend.host.changed(free_memory=8 << 30)
    bills = prepare_bill(["syscall"], RunOptions(), lambda _: None)
    assert any(item.alone_on for item in bills.guest.plan.bill.items)
    assert propose(bills.guest, RunOptions(), None).host.in_turns


def test_a_bill_that_was_stored_without_brackets_or_a_side_opens(twinbench, tmp_path):
    now = draw_up_bill(guest()[1]).model_dump()
    stored = {key: now[key] for key in ("default", "all_off", "unswitchable")}
    stored["items"] = [{k: v for k, v in x.items() if k != "alone_on"} for x in now["items"]]
    with make_bill(tmp_path / "b4.db", bill=Bill.model_validate(stored)) as run:
        add_rounds(run, 9)
        run.end()
    assert run.spec.family == 4 + 1 + 1
    report = " ".join(twinbench("report", run.path).out.split())
    assert "Page-table isolation accounts for" in report and "alone on" not in report
