"""What a run records about its host, so that its numbers can be understood elsewhere."""

from collections.abc import Collection
from pathlib import Path

from twinbench.errors import TwinbenchError
from twinbench.host.kernel_files import (
    CPUS,
    ROOT,
    read_cpu_list,
    read_fields,
    read_number,
    read_per_cpu,
    read_text,
)
from twinbench.model.host import HostFacts, Housekeeping
from twinbench.process import ProgramError, run_program

# Favoured cores are a few percent faster than their peers; small cores are a quarter slower.
_SMALL_CORE_SPEED = 0.8


def read_facts(root: Path = ROOT) -> HostFacts:
    cpu = read_fields(root / "proc/cpuinfo")
    return HostFacts(
        hostname=read_text(root / "proc/sys/kernel/hostname"),
        kernel=read_text(root / "proc/sys/kernel/osrelease"),
        cmdline=read_text(root / "proc/cmdline"),
        boot_id=read_text(root / "proc/sys/kernel/random/boot_id"),
        cpu_model=cpu.get("model name"),
        cpu_flags=tuple(cpu.get("flags", "").split()),
        microcode=cpu.get("microcode"),
        cpus=len(online_cpus(root)),
        memory=_read_memory(root, "MemTotal"),
        smt=smt_active(root),
        governor=",".join(read_governors(root)) or None,
        halt_poll_ns=read_number(root / "sys/module/kvm/parameters/halt_poll_ns"),
        isolated=tuple(sorted(isolated_cpus(root))),
        virtualized=is_virtualized(root),
        vulnerabilities=read_vulnerabilities(root),
        housekeeping=_read_housekeeping(root),
    )


def read_vulnerabilities(root: Path = ROOT) -> dict[str, str]:
    """Each sysfs file's name and its line."""
    files = sorted((root / CPUS / "vulnerabilities").glob("*"))
    return {file.name: line for file in files if (line := read_text(file))}


def available_memory(root: Path = ROOT) -> int:
    """The bytes that guests can take without making the host swap."""
    return _read_memory(root, "MemAvailable")


def efficiency_cpus(root: Path = ROOT) -> frozenset[int]:
    """The small cores of a hybrid CPU; empty when all cores are of one type."""
    devices = root / "sys/devices"
    listed = read_cpu_list(devices / "cpu_atom/cpus") | read_cpu_list(devices / "cpu_lowpower/cpus")
    if listed:
        return listed
    # AMD's compact cores are in no such list, but their top speed gives them away.
    speeds = read_per_cpu(root, "cpufreq/cpuinfo_max_freq")
    limit = _SMALL_CORE_SPEED * max(map(int, speeds.values()), default=0)
    return frozenset(cpu for cpu, speed in speeds.items() if int(speed) < limit)


def online_cpus(root: Path = ROOT) -> frozenset[int]:
    return read_cpu_list(root / CPUS / "online")


def isolated_cpus(root: Path = ROOT) -> frozenset[int]:
    return read_cpu_list(root / CPUS / "isolated") | read_cpu_list(root / CPUS / "nohz_full")


def read_cpu_flags(root: Path = ROOT) -> frozenset[str]:
    """Empty on anything but x86."""
    return frozenset(read_fields(root / "proc/cpuinfo").get("flags", "").split())


def read_governors(root: Path = ROOT) -> list[str]:
    return sorted(set(read_per_cpu(root, "cpufreq/scaling_governor").values()))


def smt_active(root: Path = ROOT) -> bool | None:
    active = read_number(root / CPUS / "smt/active")
    return None if active is None else bool(active)


def find_batteries(root: Path = ROOT) -> list[Path]:
    """Their folders in sysfs. Empty unless this is a laptop."""
    return [
        supply
        for supply in sorted((root / "sys/class/power_supply").glob("*"))
        # A wireless mouse has a battery too, with the scope of a device.
        if read_text(supply / "type") == "Battery" and read_text(supply / "scope") != "Device"
    ]


def is_xen_dom0(root: Path = ROOT) -> bool:
    return "control_d" in (read_text(root / "proc/xen/capabilities") or "")


def is_virtualized(root: Path = ROOT) -> bool:
    """Whether the host is someone else's guest. Xen's dom0 has the flag, yet owns the machine."""
    return "hypervisor" in read_cpu_flags(root) and not is_xen_dom0(root)


def _read_memory(root: Path, name: str) -> int:
    path = root / "proc/meminfo"
    value = read_fields(path).get(name)
    if value is None:
        raise TwinbenchError(f"{path} does not give {name}.", "Check that /proc is mounted.")
    return int(value.removesuffix("kB")) * 1024


def _read_housekeeping(root: Path) -> Housekeeping:
    return Housekeeping(
        service_cpus=read_fields(root / "proc/1/status").get("Cpus_allowed_list"),
        interrupt_mask=read_text(root / "proc/irq/default_smp_affinity"),
        worker_mask=read_text(root / "sys/devices/virtual/workqueue/cpumask"),
        timers=_list_timers() if (root / "run/systemd/system").is_dir() else None,
    )


def _list_timers() -> tuple[str, ...] | None:
    try:
        listing = run_program(["systemctl", "list-units", "--type=timer", "--plain", "--no-legend"])
    except ProgramError:
        return None
    return tuple(line.split()[0] for line in listing.splitlines() if line.strip())


def count_threads(cpus: Collection[int], root: Path = ROOT) -> int:
    """The most of those CPUs that are on one core."""
    siblings = (read_cpu_list(root / CPUS / f"cpu{n}/topology/thread_siblings_list") for n in cpus)
    return max(1, *(len(each.intersection(cpus)) for each in siblings))
