"""Made-up hosts, and a back end for them that reaches no libvirt."""

import contextlib
from dataclasses import dataclass, field, replace

from tests.support.local_lab import open_local_lab
from twinbench.machines.libvirt.fitting import fit_plan
from twinbench.machines.libvirt.obstacles import find_obstacle
from twinbench.machines.metal.firmware import NOT_THE_APPLIANCE
from twinbench.machines.registry import BACKENDS
from twinbench.mitigations.observation import XenHost
from twinbench.model.host import Survey
from twinbench.model.placement import Core

GIB = 1 << 30
XEN_TYPES = ("xen-pv", "xen-pvh", "xen-hvm")


def kvm_host(cores=8, **changes):
    fields = {
        "uri": "qemu:///system",
        "hostname": "bench",
        "cpu_model": "Made-up CPU",
        "accelerator": "kvm",
        "why_no_kvm": None,
        "is_guest": False,
        "virts": ("kvm", "qemu", *XEN_TYPES),
        "cores": tuple(Core((cpu,), 0, False) for cpu in range(cores))
        if isinstance(cores, int)
        else cores,
        "free_memory": 64 * GIB,
        "why_no_reboots": NOT_THE_APPLIANCE,
        "why_no_ovs": None,
        "versions": {"libvirt": "11.3.0", "qemu": "10.0.2"},
    }
    return Survey(**fields | {"remote": "facts" in changes} | changes)


def emulating_host(**changes):
    fields = {"accelerator": "qemu", "why_no_kvm": "No /dev/kvm.", "virts": ("qemu", *XEN_TYPES)}
    return kvm_host(**fields | changes)


def xen_host(**changes):
    xen = XenHost(version="4.20.2", cmdline="placeholder xpti=false")
    fields = {"uri": "xen:///system", "accelerator": "xen", "virts": XEN_TYPES, "xen": xen}
    return kvm_host(**fields | changes)


@dataclass
class MadeUpBackend:
    """It fits plans by libvirt's rules, and its machines are real agents on local pipes."""

    host: object  # a survey, or a function from an address to one
    open_lab: object = open_local_lab
    rebooter: object = None
    queue: tuple = ()
    uri: str = "qemu:///system"
    surveyed: list = field(default_factory=list)  # the addresses

    def register(self, monkeypatch):
        for scheme in BACKENDS:
            monkeypatch.setitem(BACKENDS, scheme, self._at)
        return self

    def _at(self, uri):
        return replace(self, uri=uri or getattr(self.host, "uri", self.uri))

    def survey(self, plan=None):
        self.surveyed.append(self.uri)
        return self.host(self.uri) if callable(self.host) else self.host

    def find_obstacle(self, arm, survey, with_driver):
        return find_obstacle(arm, survey, with_driver)

    def fit(self, plan, points, survey):
        return fit_plan(plan, points, survey)

    def hold(self, request):
        return contextlib.nullcontext()

    def list_queue(self):
        return list(self.queue)

    def list_stored(self):
        return contextlib.nullcontext(([], []))
