"""Which processor this is, as far as microcode goes."""

from pathlib import Path

from twinbench.host.kernel_files import CPUS, read_fields, read_text
from twinbench.model.platform import ANY_PLATFORM, Processor

INTEL, AMD = "GenuineIntel", "AuthenticAMD"


def read_processor(root: Path) -> Processor:
    cpu = read_fields(root / "proc/cpuinfo")
    numbers = (cpu.get(name, "") for name in ("cpu family", "model", "stepping"))
    family, model, stepping = (int(text) if text.isdigit() else 0 for text in numbers)
    base = min(family, 0xF)
    # Absent where Linux is not the one that loads microcode, as under Xen.
    platform = read_text(root / CPUS / "cpu0/microcode/processor_flags") or "0"
    return Processor(
        vendor=cpu.get("vendor_id", "unknown"),
        signature=(family - base) << 20 | model >> 4 << 16 | base << 8 | model % 16 << 4 | stepping,
        platform=int(platform, 16) or ANY_PLATFORM,
        revision=int(cpu.get("microcode", "0"), 16),
    )
