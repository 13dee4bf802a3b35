"""Vulnerability listings of servers and their guests, worked out from Linux 6.12's source."""

from twinbench.mitigations.exposure import KNOWN_FILES
from twinbench.model.host import HostFacts

SRSO, ITS, GDS = "spec_rstack_overflow", "indirect_target_selection", "gather_data_sampling"
USUAL = dict.fromkeys(KNOWN_FILES, "Not affected") | {
    "spectre_v1": "Mitigation: usercopy/swapgs barriers and __user pointer sanitization",
    "spec_store_bypass": "Mitigation: Speculative Store Bypass disabled via prctl",
}
CLEARS = "Mitigation: Clear CPU buffers"
ATTEMPTED = "Vulnerable: Clear CPU buffers attempted, no microcode"
THUNKS = "Mitigation: Aligned branch/return thunks"
RETPOLINES, IBRS = "Retpolines", "Enhanced / Automatic IBRS"
_VMSCAPE = {"vmscape": "Mitigation: IBPB before exit to userspace"}


def amd_v2(means, stibp, ibpb="conditional"):
    rest = (
        "; RSB filling" * (means == RETPOLINES) + "; PBRSB-eIBRS: Not affected; BHI: Not affected"
    )
    return {"spectre_v2": f"Mitigation: {means}; IBPB: {ibpb}; STIBP: {stibp}{rest}"}


def intel_v2(history="SW loop, KVM: SW loop"):
    line = f"Mitigation: {IBRS}; IBPB: conditional; PBRSB-eIBRS: SW sequence; BHI: {history}"
    return {"spectre_v2": line}


def _host(model, lines):
    return HostFacts(cpu_model=model, smt=True, cmdline="quiet", vulnerabilities=USUAL | lines)


_ZEN_3 = {SRSO: "Mitigation: Safe RET", "tsa": CLEARS} | _VMSCAPE
_ICE_LAKE = intel_v2() | {
    "mmio_stale_data": f"{CLEARS}; SMT vulnerable",
    GDS: "Mitigation: Microcode",
    ITS: THUNKS,
}
_CASCADE_LAKE = {
    "retbleed": "Mitigation: Enhanced IBRS",
    "tsx_async_abort": "Mitigation: TSX disabled",
}
HOSTS = {
    "rome": _host(
        "AMD EPYC 7402 24-Core Processor",
        amd_v2(RETPOLINES, "always-on")
        | {"retbleed": "Mitigation: untrained return thunk; SMT enabled with STIBP protection"}
        | {SRSO: "Mitigation: Safe RET"}
        | _VMSCAPE,
    ),
    "milan": _host("AMD EPYC 7443 24-Core Processor", amd_v2(RETPOLINES, "always-on") | _ZEN_3),
    "genoa": _host("AMD EPYC 9354 32-Core Processor", amd_v2(IBRS, "always-on") | _ZEN_3),
    "turin": _host(
        "AMD EPYC 9355 32-Core Processor",
        amd_v2(IBRS, "always-on") | {SRSO: "Mitigation: Reduced Speculation"} | _VMSCAPE,
    ),
    "sapphire rapids": _host("Intel(R) Xeon(R) Gold 6430", intel_v2("BHI_DIS_S") | _VMSCAPE),
    "raptor lake": _host(
        "13th Gen Intel(R) Core(TM) i9-13900K",
        intel_v2("BHI_DIS_S") | {"reg_file_data_sampling": "Mitigation: Clear Register File"},
    ),
    "ice lake": _host("Intel(R) Xeon(R) Gold 6338", _ICE_LAKE),
    "cascade lake": _host(
        "Intel(R) Xeon(R) Gold 6230",
        _ICE_LAKE
        | _CASCADE_LAKE
        | _VMSCAPE
        | {"itlb_multihit": "KVM: Mitigation: Split huge pages"},
    ),
}

_ICE_LAKE_GUEST = intel_v2() | {ITS: THUNKS, "mmio_stale_data": f"{CLEARS}; SMT Host state unknown"}
# With one thread to a core. Milan's and Sapphire Rapids' are on QEMU 7.2, and can migrate.
GUESTS = {
    "rome": amd_v2(RETPOLINES, "disabled")
    | {"retbleed": "Mitigation: untrained return thunk; SMT disabled"}
    | {SRSO: "Mitigation: SMT disabled"},
    "milan": amd_v2(RETPOLINES, "disabled")
    | {SRSO: "Vulnerable: Safe RET, no microcode", "tsa": ATTEMPTED},
    "turin": amd_v2(IBRS, "disabled") | {SRSO: "Mitigation: IBPB on VMEXIT only"},
    "sapphire rapids": intel_v2() | {ITS: THUNKS},
    "ice lake": _ICE_LAKE_GUEST,
    "cascade lake": _ICE_LAKE_GUEST | _CASCADE_LAKE,
}
