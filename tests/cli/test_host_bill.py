"""The bill for the host's own mitigations, and when `bill` may reboot for it."""

import os
from types import SimpleNamespace

import pytest

from tests.support.bills import let_guests_report, make_bill
from tests.support.hosts import kvm_host, xen_host
from tests.support.runs import make_host
from tests.support.server_listings import GUESTS, HOSTS, boot, facts_of
from twinbench.campaigns.bill import find_host_bill
from twinbench.cli import billing as command
from twinbench.mitigations.bill import draw_up_bill
from twinbench.model.placement import Core
from twinbench.service import starting

WITH_SMT = tuple(Core((cpu, cpu + 8), 0, False) for cpu in range(8))


@pytest.fixture
def rack(twinbench, backend, monkeypatch, tmp_path):
    """A Cascade Lake appliance. Each run that is started ends at once, in `rack.ending`."""
    rack = SimpleNamespace(started=[], ending="finished")
    uri = f"qemu+ssh://{os.getpid()}.invalid/system"
    backend.host = kvm_host(uri=uri, why_no_reboots=None, facts=facts_of("cascade"))
    backend.host = backend.host.changed(cores=WITH_SMT)
    rack.probed = let_guests_report(backend, lambda: GUESTS["cascade"], monkeypatch)

    def start_run(offers, *_):
        rack.started.append(proposal := offers[0].proposal)
        with make_bill(tmp_path / f"b{len(rack.started)}.db", bill=proposal.plan.bill) as run:
            run.add_rounds(6)
            run.end(rack.ending)
        return [run.path]

    monkeypatch.setattr(starting, "start_run", start_run)
    rack.reboots = lambda: [each.host.by_boot for each in rack.started]
    return rack


def test_the_guest_is_priced_without_reboots_and_then_the_host_with_notice(twinbench, rack):
    ended = twinbench("bill", "-w", "bind", "--json")
    assert rack.reboots() == [False, True]
    assert "reboots the host up to 182 times" in ended.err
    assert ended.err.index("--side guest") < ended.err.index("Run b1")
    assert "Run b2 goes on" in ended.err
    assert [item["switch"] for item in ended.json["bill"]["host_items"]][:3] == [
        *("vmscape=off", "gather_data_sampling=off", "kvm.nx_huge_pages=off")
    ]
    assert rack.started[1].plan.arm("nosmt").host_cmdline == "nosmt"


@pytest.mark.parametrize(("side", "reboots"), [("guest", [False]), ("host", [True])])
def test_one_side_can_be_priced_alone(twinbench, rack, side, reboots):
    twinbench("bill", "-w", "bind", "--side", side)
    assert rack.reboots() == reboots


@pytest.mark.parametrize(("agrees", "reboots"), [(False, [False]), (True, [False, True])])
def test_an_operator_at_a_terminal_is_asked(twinbench, rack, monkeypatch, agrees, reboots):
    monkeypatch.setattr(command, "can_ask", lambda: True)
    monkeypatch.setattr(command.click, "confirm", lambda *_, **__: agrees)
    twinbench("bill", "-w", "bind")
    assert rack.reboots() == reboots


@pytest.mark.parametrize("ending", ["stopped", "interrupted"])
def test_ending_the_guests_run_prevents_the_reboots(twinbench, rack, ending):
    rack.ending = ending
    twinbench("bill", "-w", "bind")
    assert rack.reboots() == [False]


def test_a_gate_that_trips_keeps_its_status_and_the_host_is_still_priced(twinbench, rack):
    assert twinbench("bill", "-w", "bind", "--fail-if-worse", "5%").status == 3
    assert rack.reboots() == [False, True]


def test_a_budget_covers_both_runs(twinbench, rack):
    twinbench("bill", "-w", "bind", "--budget", "8h")
    guest, host = (each.budget.seconds for each in rack.started)
    assert guest <= host and guest + host == pytest.approx(8 * 3600)


def test_smt_gets_no_line_for_a_workload_that_cannot_show_it(twinbench, rack):
    twinbench("bill", "-w", "syscall", "--side", "host")
    bill = rack.started[0].plan.bill
    assert bill.no_smt is None and "one thread" in bill.unswitchable[-1].reason


def test_a_host_that_cannot_reboot_lists_its_lines_and_the_way_to_them(twinbench, rack, backend):
    backend.host = backend.host.changed(why_no_reboots=("A BIOS decides.", "Vouch for it."))
    refused = twinbench("bill", "-w", "bind", "--side", "host")
    assert (refused.status, "Vouch for it." in refused.err, rack.probed) == (2, True, [])
    report = " ".join(twinbench("bill", "-w", "bind").out.split())
    assert rack.reboots() == [False]
    assert "leave out the host's own mitigations: Barriers after guests, Gather microcode" in report
    assert "(vmscape=off): VMScape (CVE-2025-40300)" in report and "Vouch for it." in report


def test_dom0s_listing_is_not_taken_for_xens(twinbench, rack, backend):
    backend.host = xen_host(uri=backend.host.uri, why_no_reboots=None, facts=facts_of("cascade"))
    bill = twinbench("bill", "-w", "bind", "--json").json["bill"]
    assert (rack.reboots(), bill["host_items"]) == ([False], [])
    assert "spec-ctrl=no" in bill["host_advice"]


@pytest.mark.parametrize("workload", ["syscall", "bind"])
def test_smt_and_the_guests_cost_stand_beside_the_hosts_total(twinbench, tmp_path, workload):
    bill = find_host_bill(facts_of("rome"), draw_up_bill(boot(GUESTS["rome"])[1]), with_smt=True)

    def time_of(arm):
        if arm.name in ("both-off", "nosmt"):
            return {"both-off": 0.7, "nosmt": 1.25}[arm.name]
        return 0.9 if arm.name == "all-off" or "vmscape=off" in arm.host_cmdline else 1

    path, bench = tmp_path / "b1.db", make_host(by_boot=True)
    with make_bill(path, [workload], time_of=time_of, bill=bill, bench=bench) as run:
        moved = {"vmscape": "Mitigation: IBPB on VMEXIT"}
        hosts = {
            arm.name: boot(HOSTS["rome"], arm.host_cmdline, "metal")[1]
            for arm in run.spec.plan.arms
        } | {"no-entry": boot(HOSTS["rome"], "nospectre_v1", "metal", moved)[1]}
        add_boot = run.writer.add_boot
        run.writer.add_boot = lambda at, x: add_boot(at, x.changed(host=hosts[x.arm]))
        run.add_rounds(12)
        run.end()
    found = twinbench("report", path, "--json", "--redact").json["bill"]
    [each] = found["waterfalls"]
    steps = each["items"][0], each["remainder"], each["total"], each["both"], each["smt"]
    for step, share in zip(steps, (10, 0, 10, 30, 25), strict=True):
        assert step["low_pct"] < share < step["high_pct"]
    assert ("no-entry", "vmscape") in [(x["arm"], x["file"]) for x in found["side_effects"]]
    report = " ".join(twinbench("report", path).out.split())
    assert "the host's mitigations together take" in report
    assert "Turning SMT off would add 2" in report
