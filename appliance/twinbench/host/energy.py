"""The energy that this machine's processors and memory use, by their RAPL counters."""

import os
from pathlib import Path
from typing import Literal

from twinbench.host import kernel_files
from twinbench.host.kernel_files import read_number, read_text


def survey_energy() -> Literal["readable", "root only"] | None:
    if not (zones := _find_zones()):
        return None
    return "readable" if all(os.access(x / "energy_uj", os.R_OK) for x in zones) else "root only"


class EnergyMeter:
    """Counts from its making. A counter wraps in minutes, so each `read` must come sooner."""

    def __init__(self) -> None:
        self._last = {zone: read_number(zone / "energy_uj") for zone in _find_zones()}
        self._used: int | None = 0

    def read(self) -> int | None:
        """Microjoules. None once a counter could not be read."""
        for zone, before in self._last.items():
            now, top = (read_number(zone / name) for name in ("energy_uj", "max_energy_range_uj"))
            if self._used is None or before is None or now is None or not top:
                self._used = None
            else:
                self._used += (now - before) % top
            self._last[zone] = now
        return self._used


def _find_zones() -> list[Path]:
    """A package includes its cores and not its memory. AMD's counters have Intel's name too."""
    zones = sorted((kernel_files.ROOT / "sys/class/powercap").glob("intel-rapl:*"))
    return [x for x in zones if (read_text(x / "name") or "").startswith(("package", "dram"))]
