"""Observations of the kinds of guest that twinbench boots, for the tests to vary."""

from twinbench.mitigations.observation import Observation, XenHost
from twinbench.plan.model import Arm

MIB = 2**20
OWN_WORDS = "console=ttyS0 root=/dev/vda panic=-1 quiet"
FLAGS = ("fpu", "sse4_1", "aes", "hypervisor")
LOG = "[    0.21] Spectre V2 : Mitigation: Retpolines\n"
ATTEMPTED = "Vulnerable: Clear CPU buffers attempted, no microcode; SMT Host state unknown"
V2_TAIL = "; STIBP: disabled; RSB filling; PBRSB-eIBRS: Not affected; BHI: Not affected"

UNAFFECTED = dict.fromkeys(
    (
        *("meltdown", "l1tf", "mds", "tsx_async_abort", "mmio_stale_data", "retbleed", "srbds"),
        *("reg_file_data_sampling", "gather_data_sampling", "spec_rstack_overflow"),
    ),
    "Not affected",
) | {
    "spec_store_bypass": "Vulnerable",
    "spectre_v1": "Mitigation: usercopy/swapgs barriers and __user pointer sanitization",
    "spectre_v2": f"Mitigation: Retpolines{V2_TAIL}",
}
AFFECTED = UNAFFECTED | {
    "meltdown": "Mitigation: PTI",
    "l1tf": "Mitigation: PTE Inversion",
    "mds": ATTEMPTED,
    "mmio_stale_data": ATTEMPTED,
    "tsx_async_abort": "Mitigation: TSX disabled",
    "retbleed": "Vulnerable",
    "gather_data_sampling": "Unknown: Dependent on hypervisor status",
}
VERW_OFF = {"mds": "Vulnerable; SMT Host state unknown", "mmio_stale_data": "Vulnerable"}
ALL_OFF = VERW_OFF | {
    "meltdown": "Vulnerable",
    "spectre_v1": "Vulnerable: __user pointer sanitization and usercopy barriers only",
    "spectre_v2": "Vulnerable; STIBP: disabled; PBRSB-eIBRS: Not affected; BHI: Not affected",
}
XEN_SETTINGS = "BTI-Thunk: RETPOLINE, SPEC_CTRL: No, Other: BRANCH_HARDEN"


def guest(cmdline="", *, base=AFFECTED, sysfs=None, flags=(), log="", asked=None, **seen):
    """An arm and its observation. By default an emulated Intel CPU, with what was asked."""
    arm = Arm(
        **{"name": "a", "cmdline": cmdline, "virt": "qemu", "vcpus": 2, "memory": 1024 * MIB}
        | (asked or {})
    )
    lines = base | (sysfs or {})
    isolated = ("pti",) if lines.get("meltdown") == "Mitigation: PTI" else ()
    usual = {
        "kernel": "6.12.40-amd64",
        "cmdline": f"{OWN_WORDS} {cmdline}",
        "virt": arm.virt,
        "cpu_flags": (*FLAGS, *isolated, *flags),
        "vulnerabilities": lines,
        "vcpus": arm.vcpus,
        "memory": arm.memory - 70 * MIB,
        "kernel_log": LOG + log,
        "disk_driver": "vbd" if arm.virt.startswith("xen") else "virtio_blk",
        "env": arm.env,
        "setup_done": bool(arm.setup),
    }
    return arm, Observation(**usual | seen)


def xen_guest(words="", *, virt="xen-pv", xpti=False, pcid=False, settings=XEN_SETTINGS, **more):
    """A guest of nested Xen, by default on a CPU that Meltdown does not affect."""
    state = "enabled" if xpti else "disabled"
    log = (
        f"{more.pop('xen_log', '')}\n"
        f"(XEN)   Xen settings: {settings}\n"
        "(XEN)   Support for PV VMs: RSB\n"
        f"(XEN)   XPTI (64-bit PV only): Dom0 {state}, DomU {state} "
        f"({'with' if pcid else 'without'} PCID)\n"
    )
    xen = XenHost(version="4.20.2", cmdline=f"console=com1 smap=0 {words}", log=log)
    asked = {"virt": virt, "xen_cmdline": words} | more.pop("asked", {})
    return guest(**{"base": UNAFFECTED, "xen": xen, "asked": asked} | more)


def unknown_to_kernel(words):
    return f'Unknown kernel command line parameters "{words}", will be passed to user space.\n'


def told(problems):
    """The one problem, as the operator would read it."""
    (problem,) = problems
    return f"{problem.setting}: {problem.reason} {problem.fix}"
