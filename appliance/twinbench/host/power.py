"""The batteries that the host can run from."""

from pathlib import Path

from twinbench.host.kernel_files import ROOT, read_text


def find_batteries(root: Path = ROOT) -> list[Path]:
    """Their folders in sysfs. Empty unless this is a laptop."""
    return [
        supply
        for supply in sorted((root / "sys/class/power_supply").glob("*"))
        # A wireless mouse has a battery too, with the scope of a device.
        if read_text(supply / "type") == "Battery" and read_text(supply / "scope") != "Device"
    ]
