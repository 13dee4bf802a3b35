"""The threads of a guest's vCPUs, where its QEMU runs on this machine.

Asking libvirt before and after each trial takes it and QEMU milliseconds, for the same figures.
"""

import re
from pathlib import Path

from twinbench.host.kernel_files import ROOT, read_text

_VCPU = re.compile(r"CPU (\d+)/(?:KVM|TCG)")


def find_vcpu_threads(uuid: str, root: Path = ROOT) -> list[Path]:
    """In the vCPUs' order. Empty if the guest is elsewhere, or /proc hides it."""
    threads = {
        int(named[1]): name.parent
        for cmdline in (root / "proc").glob("[0-9]*/cmdline")
        if f"\0-uuid\0{uuid}\0" in (read_text(cmdline) or "")
        for name in cmdline.parent.glob("task/*/comm")
        if (named := _VCPU.fullmatch(read_text(name) or ""))
    }
    return [threads[vcpu] for vcpu in sorted(threads)]


def read_waits(threads: list[Path]) -> list[float]:
    """Of those that are still there."""
    counts = ((read_text(thread / "schedstat") or "").split() for thread in threads)
    return [int(each[1]) / 1e9 for each in counts if each]
