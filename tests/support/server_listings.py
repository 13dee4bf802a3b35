"""What Linux 6.12 lists on real servers and in their KVM guests, worked out from its source."""

from tests.support.observations import UNAFFECTED, guest
from twinbench.model.host import HostFacts

_USUAL = (
    UNAFFECTED
    | dict.fromkeys(("itlb_multihit", "indirect_target_selection", "tsa"), "Not affected")
    | {"vmscape": "Not affected"}
    | {"spec_store_bypass": "Mitigation: Speculative Store Bypass disabled via prctl"}
)
_NO_BHI = "PBRSB-eIBRS: Not affected; BHI: Not affected"
_RETPOLINES = f"Mitigation: Retpolines; IBPB: conditional; STIBP: disabled; RSB filling; {_NO_BHI}"
_ENHANCED = "Mitigation: Enhanced / Automatic IBRS; IBPB: conditional"
_CLEARS = "Mitigation: Clear CPU buffers; SMT "
_SAPPHIRE = _USUAL | {
    "spectre_v2": f"{_ENHANCED}; PBRSB-eIBRS: SW sequence; BHI: SW loop, KVM: SW loop",
    "indirect_target_selection": "Mitigation: Aligned branch/return thunks",
}
_ICE = _SAPPHIRE | {"mmio_stale_data": f"{_CLEARS}Host state unknown"}
_OLD_BUFFERS = ("mds", "tsx_async_abort", "mmio_stale_data")

GUESTS = {
    "rome": _USUAL
    | {
        "spectre_v2": _RETPOLINES,
        "retbleed": "Mitigation: untrained return thunk; SMT disabled",
        "spec_rstack_overflow": "Mitigation: SMT disabled",
    },
    "milan": _USUAL
    | {
        "spectre_v2": _RETPOLINES,
        "spec_rstack_overflow": "Vulnerable: Safe RET, no microcode",
        "tsa": "Vulnerable: Clear CPU buffers attempted, no microcode",
    },
    "turin": _USUAL
    | {
        "spectre_v2": f"{_ENHANCED}; STIBP: disabled; {_NO_BHI}",
        "spec_rstack_overflow": "Mitigation: IBPB on VMEXIT only",
    },
    "sapphire": _SAPPHIRE,
    "ice": _ICE,
    "cascade": _ICE
    | {"retbleed": "Mitigation: Enhanced IBRS", "tsx_async_abort": "Mitigation: TSX disabled"},
    "skylake": _USUAL
    | dict.fromkeys(_OLD_BUFFERS, f"{_CLEARS}Host state unknown")
    | {
        "meltdown": "Mitigation: PTI",
        "l1tf": "Mitigation: PTE Inversion",
        "retbleed": "Mitigation: IBRS",
        "spectre_v2": f"Mitigation: IBRS; IBPB: conditional; RSB filling; {_NO_BHI}",
        "srbds": "Unknown: Dependent on hypervisor status",
    },
}
_VMSCAPE = {"vmscape": "Mitigation: IBPB before exit to userspace"}
_GDS = {"gather_data_sampling": "Mitigation: Microcode"}
_SPLIT = {"itlb_multihit": "KVM: Mitigation: Split huge pages"}
_MMIO = {"mmio_stale_data": f"{_CLEARS}vulnerable"}
HOSTS = {
    "rome": GUESTS["rome"]
    | _VMSCAPE
    | {
        "retbleed": "Mitigation: untrained return thunk; SMT enabled with STIBP protection",
        "spec_rstack_overflow": "Mitigation: Safe RET",
    },
    "turin": GUESTS["turin"] | {"vmscape": "Mitigation: IBPB on VMEXIT"},
    "ice": _ICE | _GDS | _MMIO,
    "cascade": GUESTS["cascade"] | _VMSCAPE | _GDS | _MMIO | _SPLIT,
    "skylake": GUESTS["skylake"]
    | dict.fromkeys(_OLD_BUFFERS, f"{_CLEARS}vulnerable")
    | (_VMSCAPE | _GDS | _SPLIT)
    | {
        "l1tf": "Mitigation: PTE Inversion; VMX: conditional cache flushes, SMT vulnerable",
        "srbds": "Mitigation: Microcode",
    },
}
_FILES = {
    "pti": "meltdown",
    "nospectre_v1": "spectre_v1",
    "spec_store_bypass_disable": "spec_store_bypass",
    "kvm.nx_huge_pages": "itlb_multihit",
}


def facts_of(cpu, **changes):
    fields = {"vulnerabilities": HOSTS[cpu], "smt": True, "virtualized": False}
    return HostFacts(**fields | changes)


def boot(listing, cmdline="", virt="kvm", sysfs=None, **asked):
    """An arm and what its kernel reports, with the off switches of `cmdline` obeyed."""
    names = [word.removesuffix("=off") for word in cmdline.split()]
    files = listing if "mitigations" in names else [_FILES.get(name, name) for name in names]
    lines = listing | {file: _off(file, listing[file]) for file in files if file in listing}
    vcpus = 1 if "nosmt" in names else 2
    return guest(cmdline, base=lines, sysfs=sysfs, asked={"virt": virt} | asked, vcpus=vcpus)


def _off(file, line):
    if line.startswith(("Not affected", "Unknown", "Mitigation: TSX", "Mitigation: SMT")):
        return line
    if file == "l1tf":
        return line.replace("conditional cache flushes, SMT vulnerable", "vulnerable")
    if file == "spectre_v2":
        history = "Not affected" if line.endswith("Not affected") else "Vulnerable"
        return f"Vulnerable; IBPB: disabled; STIBP: disabled; BHI: {history}"
    return "KVM: Vulnerable" if file == "itlb_multihit" else "Vulnerable"
