"""Made-up machines that are reached by SSH, and a back end for them that starts no ssh."""

import os
from dataclasses import replace

from tests.support.hosts import GIB, MadeUpBackend, kvm_host
from tests.support.runs import make_host
from twinbench.machines.registry import BACKENDS
from twinbench.model.host import HostFacts, MachineSetup
from twinbench.model.placement import Core, Placement
from twinbench.model.platform import NetworkCard, Platform, Processor

# The port gives each a queue that no other process shares.
RACK1, RACK2, RACK3 = (
    f"rack{number}.invalid:{os.getpid() % 50000 + 10000}" for number in (1, 2, 3)
)


def make_machine(name, cpus=8, speed=None, **platform):
    cores = tuple(Core((cpu,), 0, False) for cpu in range(cpus))
    usual = {"system": "Debian 13", "hypervisor": None, "folder": "/var/tmp", "free_disk": 9 * GIB}
    return MachineSetup(
        uri=f"ssh://{name}",
        facts=HostFacts(hostname=name, cpu_model="Made-up CPU", cpus=cpus, memory=16 * GIB),
        platform=Platform(processor=Processor("GenuineIntel", 0x50654), **usual | platform),
        placement=Placement(arms=tuple(range(cpus)), driver=(), controller=(), cores=cores),
        card=NetworkCard(name="eth0", speed=speed),
    )


def on_machines(*machines, **changes):
    first = machines[0]
    fields = {"uri": first.uri, "hostname": first.facts.hostname, "facts": first.facts}
    fields |= {"accelerator": "ssh", "link": "veth", "placement": first.placement}
    return make_host(**fields | {"machines": machines} | changes)


class MadeUpSsh(MadeUpBackend):
    """Arms with a `cmdline` take reboots."""

    def find_obstacle(self, arm, survey, with_driver):
        return None

    def fit(self, plan, points, survey):
        fit = super().fit(plan, points, survey)
        by_boot = any(arm.cmdline for arm in plan.arms)
        host = on_machines(make_machine(survey.uri.removeprefix("ssh://")), by_boot=by_boot)
        arms = tuple(arm.changed(virt="machine", vcpus=8, memory=None) for arm in fit.plan.arms)
        return fit._replace(plan=fit.plan.changed(arms=arms), host=host)


def register_ssh(monkeypatch):
    backend = MadeUpSsh(lambda uri: kvm_host(uri=uri, hostname=uri))
    monkeypatch.setitem(BACKENDS, "ssh", lambda uri: replace(backend, uri=uri))
    return backend
