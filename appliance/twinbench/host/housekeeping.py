"""Where the host does its own work, and what it has scheduled."""

from pathlib import Path

from twinbench.host.kernel_files import read_fields, read_text
from twinbench.model.host import Housekeeping
from twinbench.process import ProgramError, run_program


def read_housekeeping(root: Path) -> Housekeeping:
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
