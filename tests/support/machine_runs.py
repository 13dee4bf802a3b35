"""Made-up runs on machines that are reached by SSH, and with a driver on one."""

from tests.support.reported_run import ReportedRun
from tests.support.runs import make_boot, make_host
from twinbench.model.host import HostFacts, MachineSetup
from twinbench.model.placement import Core, Placement
from twinbench.model.platform import NetworkCard, Platform, Processor
from twinbench.model.records import LINK_RATE
from twinbench.verify.outcomes import Verification

TWO_MACHINES = """
arms.old.machine = "ssh://rack1"
arms.new.machine = "ssh://rack2"
workloads = ["bind"]
"""
_CORES = tuple(Core((cpu, cpu + 4), 0, False) for cpu in range(4))


def make_machine(name="rack1", hypervisor="VMware", *, uri=None, speed=None, facts=(), **platform):
    """It has four cores with two threads each."""
    card = NetworkCard(name="eth0", speed=speed, address="192.0.2.7/24")
    known = {
        "hostname": name,
        "kernel": "6.8.0-45-generic",
        "cmdline": "root=/dev/sda1 quiet",
        "cpu_model": "Made-up Xeon",
        "cpus": 8,
        "smt": True,
        "memory": 2**34,
        "virtualized": hypervisor is not None,
    }
    usual = {"system": "Ubuntu 24.04", "folder": "/var/tmp/twinbench", "cards": (card,)}
    return MachineSetup(
        uri=uri or f"ssh://{name}",
        facts=HostFacts(**known | dict(facts)),
        platform=Platform(
            hypervisor=hypervisor,
            processor=Processor("GenuineIntel", 0x50657),
            free_disk=2**36,
            **usual | platform,
        ),
        placement=Placement(arms=tuple(range(8)), driver=(), controller=(), cores=_CORES),
        card=card,
    )


def make_driver(name="loadgen", speed=10_000, **options):
    machine = make_machine(name, None, speed=speed, **options)
    return machine.changed(placement=machine.placement.changed(arms=(), driver=tuple(range(8))))


def on_machines(*machines, **changes):
    first, *_ = machines = machines or (make_machine(),)
    return make_host(
        uri=first.uri,
        hostname=first.facts.hostname,
        cpu_model=first.facts.cpu_model,
        accelerator="ssh",
        host_is_guest=first.platform.hypervisor is not None,
        link="network" if "driver" in changes else "veth",
        placement=first.placement,
        facts=first.facts,
        machines=machines,
        **changes,
    )


def on_two_machines(**changes):
    return on_machines(make_machine(), make_machine("rack2", "KVM"), **changes)


def using_link(trial, rate, speed=10_000):
    return trial.with_metrics({LINK_RATE: rate}).with_load("link", rate / speed)


class MachineRun(ReportedRun):
    """`alter` changes each trial before it is stored."""

    def __init__(self, path, plan, bench, rounds=6, alter=lambda trial: trial, **options):
        super().__init__(path, plan, bench=bench, **{"noise": 0.002} | options)
        add_trial = self.writer.add_trial
        self.writer.add_trial = lambda attempt, trial: add_trial(attempt, alter(trial))
        self.add_rounds(rounds)

    def begin_round(self, observed=None, facts=None):
        host = self.spec.host
        if not host.machines:
            return super().begin_round(observed, facts)
        self._round += 1
        self._attempt = self.writer.begin_attempt(self._round, [], host.facts)
        for arm in self.spec.plan.arms:
            own, hypervisor = (machine := host.machine_for(arm)).facts, machine.platform.hypervisor
            cmdline = f"{own.cmdline} {arm.cmdline}".strip()
            boot = make_boot(
                arm.changed(memory=own.memory, vcpus=own.cpus),
                virt="unknown" if hypervisor else "metal",
                kernel=own.kernel,
                cmdline=cmdline,
            ).changed(verification=Verification(checked=tuple(arm.cmdline.split())))
            if host.by_boot:
                boot = boot.changed(host_facts=own.changed(cmdline=cmdline))
            self.writer.add_boot(self._attempt, boot)
        return None
