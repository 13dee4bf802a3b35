"""The lines that a bill can have. Switches that cannot be priced apart share one."""

from typing import NamedTuple

from twinbench.mitigations.switches import VERW

SPLIT_PAGES = "kvm.nx_huge_pages"  # a parameter of KVM's module, which itlb_multihit shows


class Group(NamedTuple):
    name: str
    title: str
    attack: str
    switches: tuple[str, ...]
    # Microcode slows certain instructions whatever else is on, so its line needs no second arm.
    in_microcode: bool = False


_BUFFERS = Group(
    "verw", "CPU buffer clearing", "sampling what other code left in the CPU's buffers", VERW
)
_BRANCHES = Group(
    "spectre-v2",
    "Indirect-branch defences",
    "steering the kernel's or another process's branches to leak its memory",
    # spectre_v2=off takes the others with it.
    ("spectre_v2", "spectre_v2_user", "spectre_bhi", "indirect_target_selection", "retbleed"),
)
_RETURNS = Group(
    "returns",
    "Return defences",
    "steering the kernel's returns to leak its memory",
    ("retbleed", "spec_rstack_overflow", "vmscape"),
)
_TSA = Group(
    "tsa", "Scheduler buffer clearing", "inferring other code's data from timing", ("tsa",)
)

IN_GUESTS = (
    Group("pti", "Page-table isolation", "a process reading the kernel's memory", ("pti",)),
    _BUFFERS,
    _BRANCHES,
    _RETURNS,
    Group(
        "spectre-v1",
        "Kernel-entry barriers",
        "speculating past the checks on entering the kernel",
        ("nospectre_v1",),
    ),
    Group(
        "ssb",
        "Store-bypass disabling",
        "reading stale memory from inside a sandbox",
        ("spec_store_bypass_disable",),
    ),
    _TSA,
)
ON_HOSTS = (
    Group("vmscape", "Barriers after guests", "a guest reading its VMM's memory", ("vmscape",)),
    Group("l1tf", "L1 cache flushes", "a guest reading what is in the core's L1 cache", ("l1tf",)),
    Group(
        "gds",
        "Gather microcode",
        "sampling other code's vector registers",
        ("gather_data_sampling",),
        in_microcode=True,
    ),
    Group(
        "srbds",
        "RDRAND microcode",
        "reading random numbers that another core drew",
        ("srbds",),
        in_microcode=True,
    ),
    Group("multihit", "Split huge pages", "a guest crashing the host", (SPLIT_PAGES,)),
    _BUFFERS,
    _BRANCHES,
    _RETURNS,
    _TSA,
    # They reach a guest only through QEMU's own work, and each arm costs reboots.
    Group(
        "entry",
        "Kernel-entry defences",
        "a process on the host, such as QEMU, reading memory that is not its own",
        ("pti", "nospectre_v1", "spec_store_bypass_disable"),
    ),
)
