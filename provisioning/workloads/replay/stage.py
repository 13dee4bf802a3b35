"""Plays an amount of work, and counts what that took."""

from __future__ import annotations

import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from files import Files
from memory import Memory
from mix import LARGEST_COPY, PAGE, PROTOCOLS, WAYS, Kinds, Mix, find_mix, spread
from native import Call, Row, Table, address, map_memory, row
from network import Network
from partner import Partner
from processes import Processes

# Calls that a row's partner or child makes for each of its own.
_ECHOES = {"ask": 1, "hear": 1, "thread": 1, "fork": 1, "spawn": 2, "fork_program": 2}
_WITH_BULK = ("cpu", "user_cpu", "system_cpu", "wall", "system_calls")
_COPIES = ("file_read", "file_write", "disk_read", "disk_write", "sync", "pipe_read", "pipe_write")
_TRAFFIC = [f"{protocol}_{way}" for protocol in PROTOCOLS for way in WAYS]


class Work(NamedTuple):
    """`span` is the seconds of footprint to play. The rest are amounts for each such second."""

    span: float
    walk: float = 0  # steps
    hand_overs: float = 0
    bulk: float = 0  # rounds of long calls, for kernel time that the kinds do not explain


class Stage:
    def __init__(self, footprint: dict, scratch: Path, peer: str) -> None:
        self.kinds, self._interval = Kinds(footprint), footprint["interval"]
        self._phases = [Counter(phase) for phase in footprint["phases"]]
        self._partner = Partner(footprint["processes"] > 1, self.kinds.waits_on_futexes)
        self._buffer = map_memory(LARGEST_COPY)
        self._buffer.write(b"x" * LARGEST_COPY)
        buffer, mix = address(self._buffer), find_mix(self.kinds, 0)
        working_set = max(phase["working_set"] for phase in self._phases)
        self._memory = Memory(working_set)
        self._files, self._network = Files(scratch, buffer, mix), Network(buffer, peer)
        self._processes = Processes(scratch, mix.sizes["program"])
        self._busiest = self._find_busiest(mix)
        if mix.counts["fork"] or mix.counts["fork_program"]:
            self._processes.size_forks(working_set / max(footprint["processes"], 1))

    def play(self, work: Work) -> Counter[str]:
        """The bulk comes last, and adds only CPU time and calls. `explained` is without it."""
        seconds = self.kinds.total["seconds"]
        mix = find_mix(self.kinds, work.hand_overs * seconds)
        phases = spread(mix, self._phases, work.span / seconds)
        self._files.make_dirty()
        with self._network.connected(mix, sum(phases, Counter())):
            tables = [self._lay(*each, mix, work) for each in zip(self._phases, phases)]
            used = self._time(tables)
        bulk = self.play_bulk(round(work.bulk * work.span))
        used["explained"] = used["system_cpu"]
        used.update({name: bulk[name] for name in _WITH_BULK})
        for name, each in (each for table in tables for each in table.rows.items()):
            used["io_bytes"] += each.returned if name in _COPIES else 0
            if name in _TRAFFIC:
                size = each.returned * (mix.sizes[name] if name.startswith("udp") else 1)
                if size != each.count * mix.batches[name] * mix.sizes[name]:
                    raise ConnectionError(0, "messages were lost")
                used["network"] += size
        return used

    def play_bulk(self, rounds: int) -> Counter[str]:
        return self._time([Table(self._busiest.bulk_rows(rounds))]) if rounds else Counter()

    def play_walk(self, steps: int) -> Counter[str]:
        return self._time([Table({"walk": self._walk(each, steps, 0)}) for each in self._phases])

    def reached(self, work: Work) -> float:
        """The bytes that each phase's walk reaches in the time of one recorded sample, summed."""
        total = self.kinds.total
        per_cpu = work.walk * total["seconds"] / total["cpu"] * self._interval * PAGE
        return sum(
            min(self._memory.walked_bytes(each), per_cpu * each["cpu"] / each["seconds"])
            for each in self._phases
        )

    def _find_busiest(self, mix: Mix) -> Files | Memory | Network:
        """Where the service's calls take the kernel most, in rough multiples of a small read."""
        counts = mix.counts
        messages = sum(counts[name] * mix.batches[name] for name in _TRAFFIC)
        processes = counts["fork"] + counts["spawn"] + counts["fork_program"]
        on_disk = counts["disk_read"] + counts["disk_write"] + counts["sync"]
        in_cache = sum(counts[x] for x in ("file_read", "file_write", "pipe", "open", "stat"))
        weights = {
            self._files: in_cache + 30 * (on_disk + counts["rename"]),
            self._memory: 3 * self.kinds.total["page_faults"] + 5 * counts["map"] + 300 * processes,
            self._network: 8 * messages + 50 * counts["connect"] + counts["poll"],
        }
        return max(weights, key=weights.__getitem__)

    def _lay(self, phase: Counter[str], counts: Counter[str], mix: Mix, work: Work) -> Table:
        rows = {
            **self._network.rows(counts, mix),
            **self._files.rows(counts, mix.sizes),
            **self._memory.rows(counts, mix.sizes),
            **self._processes.rows(counts),
            **self._partner.rows(counts),
            "plain": row(counts["plain"], Call.GETPPID),
        }
        rows["walk"] = self._walk(phase, work.walk * work.span, max(counts.values()))
        return Table(rows)

    def _walk(self, phase: Counter[str], steps: float, ticks: int) -> Row:
        """That phase's part of the steps."""
        return self._memory.walk_row(phase, steps * phase["cpu"] / self.kinds.total["cpu"], ticks)

    def _time(self, tables: list[Table]) -> Counter[str]:
        before, started = self._partner.read_usage(), time.monotonic()
        for table in tables:
            table.play()
        wall, used = time.monotonic() - started, self._partner.read_usage()
        used.subtract(before)
        used["wall"] = wall
        for name, each in (each for table in tables for each in table.rows.items()):
            used["system_calls"] += each.calls_made * (1 + _ECHOES.get(name, 0))
        return used
