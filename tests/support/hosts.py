"""Hosts as libvirt would describe them, for tests that must reach no libvirt."""

import contextlib

from twinbench.machines.libvirt.survey import Survey
from twinbench.mitigations.observation import XenHost
from twinbench.model.host import Core
from twinbench.planning import proposal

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
        "cores": tuple(Core((cpu,), 0, False) for cpu in range(cores)),
        "free_memory": 64 * GIB,
        "versions": {"libvirt": "11.3.0", "qemu": "10.0.2"},
    }
    return Survey(**fields | changes)


def emulating_host(**changes):
    fields = {"accelerator": "qemu", "why_no_kvm": "No /dev/kvm.", "virts": ("qemu", *XEN_TYPES)}
    return kvm_host(**fields | changes)


def xen_host(**changes):
    xen = XenHost(version="4.20.2", cmdline="placeholder xpti=false")
    fields = {"uri": "xen:///system", "accelerator": "xen", "virts": XEN_TYPES, "xen": xen}
    return kvm_host(**fields | changes)


def pretend_to_be_on(host, monkeypatch):
    """Makes `propose` see `host`. Returns the addresses that it asks to connect to."""
    connected = []

    def connect(uri):
        connected.append(uri)
        return contextlib.nullcontext()

    monkeypatch.setattr(proposal, "connect", connect)
    monkeypatch.setattr(proposal, "default_uri", lambda: host.uri)
    monkeypatch.setattr(proposal, "survey_host", lambda *_: host)
    monkeypatch.setattr(proposal, "check_cpu_names", lambda *_: None)
    monkeypatch.setattr(proposal, "why_no_kvm", lambda: host.why_no_kvm)
    monkeypatch.setattr(proposal, "laptop_warnings", list)
    return connected
