"""Hosts as operators have them, written from their makers' data. None of them was surveyed."""

from tests.support.hosts import GIB, kvm_host, xen_host
from twinbench.mitigations.observation import XenHost
from twinbench.model.host import HostFacts
from twinbench.model.placement import Core, Node

HUGE = 2 << 20
_USUAL = {
    "meltdown": "Not affected",
    "spec_store_bypass": "Mitigation: Speculative Store Bypass disabled via prctl",
    "spectre_v1": "Mitigation: usercopy/swapgs barriers and __user pointer sanitization",
    "vmscape": "Mitigation: IBPB before exit to userspace",
}
_EIBRS = "Mitigation: Enhanced / Automatic IBRS; IBPB: conditional; PBRSB-eIBRS: SW sequence; BHI: "
ICE_LAKE = _USUAL | {
    "gather_data_sampling": "Mitigation: Microcode",
    "mmio_stale_data": "Mitigation: Clear CPU buffers; SMT vulnerable",
    "spectre_v2": f"{_EIBRS}SW loop, KVM: SW loop",
}
RAPTOR_LAKE = _USUAL | {
    "reg_file_data_sampling": "Mitigation: Clear Register File",
    "spectre_v2": f"{_EIBRS}BHI_DIS_S",
}
ROME = _USUAL | {
    "retbleed": "Mitigation: untrained return thunk; SMT enabled with STIBP protection",
    "spec_rstack_overflow": "Mitigation: Safe RET",
    "spectre_v2": "Mitigation: Retpolines; IBPB: conditional; STIBP: always-on; RSB filling; "
    "PBRSB-eIBRS: Not affected; BHI: Not affected",
}


def _server(model, cores, gib, listing, flags, isolated=(), make=kvm_host, **changes):
    nodes = [
        Node(number=number, free_memory=gib * GIB, free_pages={HUGE: 0, GIB: 0})
        for number in sorted({core.node for core in cores})
    ]
    facts = HostFacts(
        kernel="6.12.57+deb13-amd64",
        cpu_model=model,
        cpu_flags=flags,
        smt=True,
        virtualized=False,
        isolated=isolated,
        vulnerabilities=listing,
    )
    fields = {"cpu_model": model, "cores": cores, "nodes": nodes, "facts": facts, "remote": False}
    return make(**fields | {"free_memory": len(nodes) * gib * GIB} | changes)


def xeon(**changes):
    """Two sockets of 16 cores, numbered in turn as Dell's firmware does."""
    cores = [Core((n, n + 32), n % 2, False, n % 2) for n in range(32)]
    return _server("Intel Xeon Gold 6326", cores, 120, ICE_LAKE, ("vmx", "pcid"), **changes)


def epyc(**changes):
    """One socket as four nodes, each with four caches of three cores."""
    cores = [Core((n, n + 48), n // 12, False, n // 3) for n in range(48)]
    return _server("AMD EPYC 7642", cores, 60, ROME, ("svm", "topoext"), **changes)


def hybrid(**changes):
    """An ordinary user's desktop, with 8 large cores and 16 small ones."""
    cores = [Core((n, n + 1), 0, False) for n in range(0, 16, 2)]
    cores += [Core((n,), 0, True) for n in range(16, 32)]
    fields = {"uri": "qemu:///session", "versions": {"libvirt": "9.0.0", "qemu": "7.2.22"}}
    flags = "vmx", "pcid", "bhi_ctrl", "rrsba_ctrl"
    return _server("Intel Core i9-13900K", cores, 28, RAPTOR_LAKE, flags, **fields | changes)


def isolating(**changes):
    """Two sockets of 8 cores, booted with isolcpus=2-31."""
    cores = [Core((n, n + 16), n // 8, False, n // 8) for n in range(16)]
    model, isolated = "Intel Xeon Silver 4309Y", tuple(range(2, 32))
    return _server(model, cores, 60, ICE_LAKE, ("vmx", "pcid"), isolated, **changes)


def dom0(**changes):
    """Xen numbers a core's threads one after the other."""
    cores = [Core((n, n + 1), n // 24, False) for n in range(0, 48, 2)]
    xen = XenHost(version="4.20.2", cmdline="dom0_max_vcpus=1 dom0_vcpus_pin")
    fields = {"xen": xen, "has_root": True, "versions": {"libvirt": "11.3.0", "xen": "4.20.2"}}
    model = "Intel Xeon Gold 5317"
    return _server(model, cores, 60, ICE_LAKE, ("hypervisor",), make=xen_host, **fields | changes)


SERVERS = {each.__name__: each for each in (xeon, epyc, hybrid, isolating, dom0)}
