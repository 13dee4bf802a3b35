"""Plays a footprint as a fixed amount of work, and says how closely that matched it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from mix import DISK_BLOCK, PROTOCOLS
from stage import Stage, Work

_FIRST_EVENTS, _GROWTH = 200, 4
_LONGEST_PILOT_PLAY = 1  # second
# A match is reported where a trial should have played this much. Less could be lost by rounding.
_UNITS = {
    **dict.fromkeys(("cpu", "user_cpu", "system_cpu"), 0),
    **{"system_calls": 20, "context_switches": 10, "page_faults": 100},
    **{"io_bytes": 16 << 10, "network": 4 << 10, "disk": 2 * DISK_BLOCK},
}


class Player:
    def __init__(self, footprint: dict, scratch: Path, peer: str) -> None:
        self._stage = Stage(footprint, scratch, peer)
        kinds = self._stage.kinds
        self._total = total = kinds.total.copy()
        total["disk"] = total["disk_read"] + total["disk_written"]
        total["io_bytes"] = kinds.bytes_of("file", "pipe")
        total["network"] = kinds.bytes_of(*PROTOCOLS)
        self._waits = bool(total["disk"] or total["network"] or kinds.calls["sync"])

    def trial(self, work: Work) -> dict[str, float]:
        return self._describe(work, self._play(work))

    def pilot(self, seconds: float) -> dict[str, float]:
        """Find what the kinds of call leave of the recorded switches, user time and kernel time,
        and the span that fills a trial."""
        length = min(2 * seconds, _LONGEST_PILOT_PLAY)  # ticks tell user time from kernel time
        step = _time_one(self._stage.play_walk, 1000, length / 8)
        bulk_round = _time_one(self._stage.play_bulk, 1, length / 8)
        work, rates = self._probe(length / 4)
        work = self._fit_switches(work, rates)
        bare = self._play(work._replace(span=length / 2 / self._length(rates)))
        user = max(self._rate("user_cpu") - bare["user_cpu"], 0)
        whole = self._length(bare) + user + max(self._rate("system_cpu") - bare["system_cpu"], 0)
        work = work._replace(span=length / whole, walk=user / step)
        for plays in (1, 2):
            rates = self._play(work, plays)
            # Steps cost more between calls than alone.
            walked = max(rates["user_cpu"] - bare["user_cpu"], user / 2, 1e-12)
            work = work._replace(walk=work.walk * max(user / walked, 1 / 2))
            work = self._fit_switches(work, rates) if plays == 1 else work
        unexplained = max(self._rate("system_cpu") - rates["explained"], 0)
        work = work._replace(bulk=unexplained / bulk_round)
        rates = self._play(work._replace(span=work.span / 2))
        # The long calls too take another time after the rest than alone.
        if work.bulk and (added := rates["system_cpu"] - rates["explained"]) > 0:
            work = work._replace(bulk=work.bulk * min(unexplained / added, 2))
        return self._describe(work._replace(span=seconds / self._length(rates)), rates)

    def _describe(self, work: Work, rates: Counter[str]) -> dict[str, float]:
        # The work is fixed and its CPU time is measured, so the driver's pace does not clip it.
        found = {"cpu": rates["cpu"] * 1000, **work._asdict(), "limited": 0}
        for name, unit in _UNITS.items():
            if (wanted := self._rate(name)) * work.span > unit:
                found[f"{name}_match"] = 100 * rates[name] / wanted
        if wanted := self._rate("system_cpu"):
            found["kinds_cpu_match"] = 100 * rates["explained"] / wanted
        if wanted := self._total["working_set"]:
            found["working_set_match"] = 100 * self._stage.reached(work) / wanted
        return found

    def _rate(self, name: str) -> float:
        return self._total[name] / self._total["seconds"]

    def _length(self, rates: Counter[str]) -> float:
        return rates["wall" if self._waits else "cpu"]

    def _fit_switches(self, work: Work, rates: Counter[str]) -> Work:
        """Waits for a disk, a child or a packet are switches already. A hand-over is two more."""
        lacking = self._rate("context_switches") - rates["context_switches"]
        return work._replace(hand_overs=max(work.hand_overs + lacking / 2, 0))

    def _probe(self, seconds: float) -> tuple[Work, Counter[str]]:
        """It starts small, since this guest may be any amount slower than the recorded host."""
        longest = seconds / self._rate("cpu")
        busiest = max(map(self._rate, ("system_calls", "context_switches", "page_faults")))
        span = min(longest / _GROWTH**3, _FIRST_EVENTS / max(busiest, 1))
        work = Work(span, hand_overs=self._rate("context_switches") / 2)
        while (rates := self._play(work))["wall"] * work.span * 2 < seconds and work.span < longest:
            work = work._replace(span=work.span * _GROWTH)
        return work, rates

    def _play(self, work: Work, times: int = 1) -> Counter[str]:
        """What it took, for each second of the footprint."""
        used = self._stage.play(work._replace(span=work.span * times))
        return Counter({name: amount / work.span / times for name, amount in used.items()})


def _time_one(play: Callable[[int], Counter[str]], count: int, seconds: float) -> float:
    while (cpu := play(count)["cpu"]) < seconds:
        count *= 2
    return cpu / count
