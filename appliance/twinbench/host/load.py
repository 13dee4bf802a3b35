"""How busy this machine's CPUs are, all together."""

import time
from pathlib import Path

from twinbench.host.kernel_files import ROOT, read_text

_SHORTEST_SECONDS = 2.0  # the kernel counts in hundredths, and viewers look no more often


class LoadMeter:
    """The kernel keeps these totals anyway. They are read only when `read` is called."""

    def __init__(self, root: Path = ROOT) -> None:
        self._file = root / "proc/stat"
        self.reset()

    def reset(self) -> None:
        self._before: tuple[int, int] | None = None
        self._share: float | None = None
        self._due = 0.0

    def read(self) -> float | None:
        """The share of the time at work between the latest two readings. None until the second."""
        if (now := time.monotonic()) >= self._due:
            self._due = now + _SHORTEST_SECONDS
            before, after = self._before, self._count_ticks()
            self._before, self._share = after, None
            if before and after and (ticks := after[1] - before[1]) > 0:
                self._share = round(min(max((after[0] - before[0]) / ticks, 0), 1), 3)
        return self._share

    def _count_ticks(self) -> tuple[int, int] | None:
        """Those at work, and all. Guests' ticks are among the user's."""
        if not (text := read_text(self._file)):
            return None
        user, nice, system, idle, disk, irq, softirq, steal = map(int, text.split(None, 9)[1:9])
        busy = user + nice + system + irq + softirq
        return busy, busy + idle + disk + steal
