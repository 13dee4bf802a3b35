"""How busy the driver's busiest CPU or thread is, while a trial runs in it or in an arm."""

from __future__ import annotations

import threading
import time
from typing import Callable, Iterable, NamedTuple

from .counters import read_idle
from .frames import Message
from .groups import GROUPS
from .system import read_text


class Sample(NamedTuple):
    time: float
    busy: dict[str, float]  # by CPU or thread: seconds, since any fixed moment


class LoadWatch:
    """It samples, since a generator's threads are gone by the time that its command ends."""

    def __init__(self, list_threads: Callable[[], Iterable[int]] = GROUPS.list_threads) -> None:
        self._list_threads = list_threads
        self._samples: list[Sample] = []
        self._over = threading.Event()
        self._sampler: threading.Thread | None = None

    def start(self, step: float) -> Message:
        self.stop()
        self._samples = [self._sample()]
        self._over.clear()
        self._sampler = threading.Thread(target=self._follow, args=(step,), daemon=True)
        self._sampler.start()
        return {}

    def stop(self) -> Message:
        self._over.set()
        if self._sampler:
            self._sampler.join()
        return {"share": find_busiest(self._samples)}

    def _follow(self, step: float) -> None:
        while not self._over.wait(step):
            self._samples.append(self._sample())

    def _sample(self) -> Sample:
        now = time.monotonic()
        busy = {cpu: now - idle for cpu, idle in read_idle().items()}
        for thread in self._list_threads():
            if fields := read_text(f"/proc/{thread}/schedstat").split():
                busy[str(thread)] = int(fields[0]) / 1e9
        return Sample(now, busy)


def find_busiest(samples: list[Sample]) -> float | None:
    """Each one's median share of a step, which a generator's start and its report do not move."""
    steps = list(zip(samples, samples[1:]))

    def usual(name: str) -> float:
        shares = sorted(
            (end.busy.get(name, 0) - start.busy.get(name, 0)) / (end.time - start.time)
            for start, end in steps
        )
        return shares[len(shares) // 2]

    names = {name for _, end in steps for name in end.busy}
    return min(max(0.0, *map(usual, names)), 1.0) if names else None
