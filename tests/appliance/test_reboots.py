"""The real runner and the appliance's unattended work, across made-up reboots."""

import contextlib
import json
import os
import re

import pytest

from tests.support.hosts import kvm_host, xen_host
from tests.support.made_up_appliance import MadeUpAppliance
from tests.support.runs import MadeUpRun, make_boot, make_host
from twinbench import paths
from twinbench.appliance import arrival, job_queue, unattended
from twinbench.appliance.notices import read_notices
from twinbench.errors import PlanError, RefusedError
from twinbench.execution import job
from twinbench.execution.steering import Steering
from twinbench.machines.metal.boot_menu import is_going_down
from twinbench.machines.metal.rebooter import ApplianceRebooter
from twinbench.model.placement import Core
from twinbench.model.requests import Order
from twinbench.model.spec import Imported, Pending
from twinbench.model.status import Budget, Status
from twinbench.service import spawn, starting
from twinbench.store.ownership import take_ownership
from twinbench.store.reader import Run
from twinbench.store.results import read_result
from twinbench.store.writer import RunWriter, create_run

ARMS = {
    "off": {"host_cmdline": "pti=off", "env": {"COST": 100}},
    "on": {"host_cmdline": "pti=on", "env": {"COST": 120}},
}
ORDERS = {"run": ["pti"], "power_off": True}
CAN_REBOOT = {"why_no_reboots": None}


class Rack(ApplianceRebooter):
    """One host, whose user-data starts a run of ARMS."""

    def __init__(self, local, host, monkeypatch):
        self.host, self.lab, self.arms, self.booted = host, local.lab, local.lab.arms, []
        self.path, self.spawned, self.obeys_the_kernel = paths.home() / "runs/a1.db", False, True
        self.spec = local.spec.changed(
            origin=local.spec.origin.changed(host=make_host(by_boot=True))
        )
        self.path.parent.mkdir(parents=True)
        monkeypatch.setattr(job_queue, "_start", self._start)
        monkeypatch.setattr(starting, "spawn_runner", self._spawn)
        monkeypatch.setattr(arrival, "spawn_runner", self._spawn)
        local.backend.open_lab, local.backend.rebooter = self._open, self

    def _start(self, _job):
        create_run(self.path, self.spec, Status(state="running", budget=Budget(rounds=2)), {})
        self._spawn()
        return self.path

    def _spawn(self, _run_file=None, lock=None, *_places):
        self.spawned = take_ownership(self.path) if lock is None else os.dup(lock)

    def _open(self, request):
        arm = request.arms[0].name
        self.lab.checkpoint = request.checkpoint
        self.booted.append(arm)
        self.lab.arms = {arm: self.arms[arm]}
        return contextlib.nullcontext(self.lab.as_lab())

    def observe(self):
        arm = self.spec.plan.arm(self.booted[-1] if self.obeys_the_kernel else "off")
        return make_boot(arm.changed(cmdline=arm.host_cmdline)).observation

    def boot(self, obey=True, power_cut=False):
        self.host.boot(ORDERS, obey)
        unattended.do_what_is_due()
        while lock := self.spawned:
            self.spawned = False
            if power_cut:
                os.close(lock)
                return
            with RunWriter(self.path) as writer:
                steering = Steering(writer)
                self.host.on_reboot = lambda steering=steering: steering.submit(Order("interrupt"))
                job.run_job(writer, steering)
            os.close(lock)
            unattended.do_what_is_due()

    def until_off(self):
        for _ in range(12):
            self.boot()
            if self.host.has_run("poweroff"):
                with Run(self.path) as run:
                    return read_result(run)
        raise AssertionError("it never powered off")


@pytest.fixture
def rack(local_run, tmp_path, monkeypatch):
    host = MadeUpAppliance(tmp_path / "root", monkeypatch)
    return Rack(local_run(arms=ARMS), host, monkeypatch)


def test_arms_get_a_boot_each_in_alternating_order_and_the_report_reaches_the_stick(rack):
    result = rack.until_off()

    assert rack.booted == ["off", "on", "on", "off"]
    assert (result.status.state, result.rounds) == ("finished", 2)
    assert result.primary_rows[0].judgement.change == pytest.approx(0.2)
    assert "host pti=on" in result.arms[1].boot.verification.checked
    [report] = (rack.host.root / "stick/reports").glob("*/report.json")
    assert json.loads(report.read_text())["rounds"] == 2
    assert rack.host.has_run("efibootmgr", "--delete-bootnum", "0007")


def test_the_same_host_neither_runs_its_orders_again_nor_powers_off(rack):
    rack.until_off()
    rack.boot()
    assert (len(rack.booted), is_going_down()) == (4, False)


def test_a_power_cut_costs_the_round_under_way_and_no_more(rack):
    for _ in range(4):
        rack.boot()
    rack.boot(power_cut=True)
    result = rack.until_off()

    assert rack.booted == ["off", "on", "on", "on", "off"]
    assert (result.status.state, result.rounds) == ("finished", 2)


def test_a_setting_that_does_not_boot_fails_the_run_and_is_told(rack):
    rack.boot()
    rack.boot(obey=False)

    assert "did not come up for arm off (pti=off)" in read_notices()[0]
    assert rack.booted == []
    assert rack.host.has_run("poweroff")


def test_a_run_does_not_follow_the_stick_to_another_host(rack, monkeypatch):
    rack.boot()
    monkeypatch.setattr(arrival, "machine_name", lambda: "another")
    rack.host.boot()
    unattended.do_what_is_due()

    assert "another host's" in read_notices()[0]
    assert (rack.spawned, rack.host.has_run("reboot")) == (False, True)


def test_a_host_setting_without_its_effect_is_refused(rack):
    rack.obeys_the_kernel = False
    result = rack.until_off()
    assert (result.status.state, result.rounds) == ("failed", 0)
    assert "host pti=on" in result.status.failure.message


def test_server_workloads_are_judged_by_the_servers_cpu_when_the_host_changes(proposed):
    served = {
        "on": "driver",
        "operations": "requests",
        "metrics": [{"name": "rate", "better": "higher"}],
    }
    proposal = proposed({"host_cmdline": "pti=off"}, served, host=kvm_host(**CAN_REBOOT))

    metrics = [metric.name for metric in proposal.points[0].definition.metrics]
    assert metrics[:2] == ["server_cpu_per_op", "rate"]
    assert "interleaved by boot and not by trial" in proposal.warnings[0]


def test_one_arm_without_smt_leaves_servers_to_their_throughput(proposed):
    cores = tuple(Core((cpu, cpu + 8), 0, False) for cpu in range(8))
    host = kvm_host(**CAN_REBOOT).changed(cores=cores)
    arms = {"a": {}, "b": {"host_cmdline": "pti=off"}, "c": {"host_cmdline": "nosmt"}}
    proposal = proposed(host=host, plan={"arms": arms, "workloads": [{"name": "bind"}]})

    assert proposal.points[0].definition.primary.name == "throughput"
    assert any("judged by their own metrics" in warning for warning in proposal.warnings)


def test_a_guest_fills_both_threads_of_its_cores_when_an_arm_switches_smt_off(proposed):
    cores = tuple(Core((cpu, cpu + 8), 0, False) for cpu in range(8))
    host = kvm_host(**CAN_REBOOT)
    with pytest.raises(PlanError, match="no SMT"):
        proposed({"host_cmdline": "nosmt"}, host=host)

    host = host.changed(cores=cores)
    placement = proposed({"host_cmdline": "nosmt", "copies": 1}, host=host).host.placement
    assert placement.arms == (6, 14, 7, 15)


@pytest.mark.parametrize("words", ["l1tf=full", "mitigations=auto,nosmt", "retbleed=ibpb,nosmt"])
def test_a_word_that_may_stop_smt_fills_both_threads_and_needs_no_smt(proposed, words):
    host = kvm_host(**CAN_REBOOT)
    assert proposed({"host_cmdline": words}, host=host).host.by_boot
    host = host.changed(cores=tuple(Core((cpu, cpu + 8), 0, False) for cpu in range(8)))
    cpus = proposed({"host_cmdline": words}, host=host).host.placement.arms
    assert {cpu ^ 8 for cpu in cpus} == set(cpus)


def test_on_a_xen_host_only_xen_switches_smt_off(proposed):
    host, arm = xen_host(**CAN_REBOOT), {"virt": "pv", "xen_cmdline": "smt=0"}
    single = host.changed(cores=tuple(Core((cpu,), 0, False) for cpu in range(8)))
    with pytest.raises(PlanError, match="no SMT"):
        proposed(arm, host=single)

    host = host.changed(cores=tuple(Core((cpu, cpu + 8), 0, False) for cpu in range(8)))
    cpus = proposed(arm, host=host).host.placement.arms
    assert {cpu ^ 8 for cpu in cpus} == set(cpus)
    with pytest.raises(PlanError, match="only dom0"):
        proposed({"virt": "pv", "host_cmdline": "nosmt"}, host=host)


def test_a_native_xen_is_rebooted_only_for_words_that_it_lacks(proposed):
    host = xen_host(**CAN_REBOOT)
    assert not proposed({"virt": "pv", "xen_cmdline": "xpti=false"}, host=host).host.by_boot
    proposal = proposed({"virt": "pv", "xen_cmdline": "xpti=true"}, host=host)
    assert (proposal.host.by_boot, proposal.plan.arm("b").xen_cmdline) == (True, "xpti=true")


def test_the_host_cannot_be_told_to_boot_something_else(proposed):
    with pytest.raises(RefusedError, match="sets up root itself"):
        proposed({"host_cmdline": "root=/dev/sda1"}, host=kvm_host(**CAN_REBOOT))


def test_the_appliance_measures_no_disk_until_it_is_given_one(proposed, tmp_path, monkeypatch):
    MadeUpAppliance(tmp_path / "root", monkeypatch)
    proposal = proposed(None, {"disk": "1G"})
    assert proposal.image.name == "full"
    with pytest.raises(RefusedError, match="boot stick is never measured"):
        proposed(None, {"disk": "1G"}, host=kvm_host(lacks_scratch=True))


def test_a_rounds_faults_are_counted_across_its_reboots(rack, monkeypatch):
    monkeypatch.setattr("twinbench.machines.agent_client._PANIC_DRAIN_SECONDS", 0)
    rack.lab.on_request = lambda asked: asked.command and rack.arms[asked.guest].process.kill()
    result = rack.until_off()
    assert (result.status.state, len(result.status.faults)) == ("failed", 3)
    assert rack.booted == ["off"] * 3


def test_the_shutdown_finds_the_runner_to_interrupt_it():
    unit = paths.DATA / "appliance/files/etc/systemd/system/twinbench-runs.service"
    patterns = re.findall(r'-f "(.*)"', unit.read_text())
    command = " ".join([*spawn._PYTHON, spawn._RUNNER, "a1.db"])
    assert [bool(re.search(pattern, command)) for pattern in patterns] == [True, True]


@pytest.mark.parametrize(
    "origin", [Imported(source="t.csv"), Pending(uri="qemu+ssh://south/system", folder="/")]
)
def test_a_run_without_a_host_is_delivered_too(own_folders, tmp_path, monkeypatch, origin):
    host = MadeUpAppliance(tmp_path / "root", monkeypatch)
    MadeUpRun(paths.home() / "runs/a1.db", origin=origin).end()
    unattended.do_what_is_due()
    assert len(list((host.root / "stick/reports").glob("*/report.json"))) == 1
