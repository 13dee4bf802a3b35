"""The batteries that the host can run from."""

from dataclasses import dataclass
from pathlib import Path

from twinbench.host.kernel_files import ROOT, read_number, read_text


@dataclass(frozen=True)
class Battery:
    discharging: bool
    percent: int | None


def find_batteries(root: Path = ROOT) -> list[Battery]:
    """Empty unless this is a laptop."""
    return [
        Battery(read_text(supply / "status") == "Discharging", read_number(supply / "capacity"))
        for supply in sorted((root / "sys/class/power_supply").glob("*"))
        # A wireless mouse has a battery too, with the scope of a device.
        if read_text(supply / "type") == "Battery" and read_text(supply / "scope") != "Device"
    ]
