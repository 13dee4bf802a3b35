"""From a footprint's counts and kinds of call to the operations that would give them."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

PAGE = 4096
FAULT_PAGES = 256  # fresh pages that one call releases
DISK_BLOCK = 64 << 10
LARGEST_COPY = 1 << 20
PROTOCOLS, WAYS = ("tcp", "udp"), ("receive", "send")

_LARGEST = {
    "file_read": LARGEST_COPY,
    "file_write": LARGEST_COPY,
    "pipe": 32 << 10,
    "tcp_receive": 64 << 10,  # the peer must never wait for room while the player does
    "tcp_send": LARGEST_COPY,
    "udp_receive": 1472,
    "udp_send": 1472,
}
_MOST_ONE_WAY = 16  # messages for each one the other way, which sets their pace
_LARGEST_BATCH, _MOST_READY, _MOST_MAPPED_PAGES = 16, 1024, 16
# The system calls of each operation that makes other than one, those of its child included.
CALLS = {
    **{"hand_over": 4, "connect": 5, "fault": 1 / FAULT_PAGES},
    **dict.fromkeys(("pipe", "open", "rename", "sync", "map", "protect", "thread"), 2),
    **{"fork": 3, "spawn": 4, "fork_program": 4},
}
_FORK_FAULTS, _LEAST_PROGRAM_FAULTS, _MOST_PROGRAM_FAULTS = 2, 12, 150
# A service that is switched out waits in one of these, so hand-overs take their calls from them.
_WAITS = ("poll", "plain", "futex", "pipe", "file_read", "file_write")


class Mix(NamedTuple):
    counts: Counter[str]  # of each operation, in the whole footprint
    sizes: Counter[str]  # a transfer's bytes, a map's or a program's faults, a poll's events
    batches: Counter[str]  # messages in one call

    def calls(self) -> float:
        return sum(count * CALLS.get(name, 1) for name, count in self.counts.items())


class Kinds:
    def __init__(self, footprint: dict) -> None:
        kinds = footprint["kinds"]
        self.total = sum(map(Counter, footprint["phases"]), Counter())
        self.started = Counter(footprint["started"])
        self.calls = Counter({name: kind["calls"] for name, kind in kinds.items()})
        self.returned = Counter({name: kind["returned"] for name, kind in kinds.items()})
        self.messages = self.calls.copy()
        for way, size in footprint["datagram_sizes"].items():
            batched = self.returned[f"udp_{way}_batch"]
            self.messages[f"udp_{way}"] += batched
            self.returned[f"udp_{way}"] += batched * size
            self.calls[f"udp_{way}"] += self.calls[f"udp_{way}_batch"]

    @property
    def waits_on_futexes(self) -> bool:
        return self.calls["futex"] > self.calls["pipe_read"] + self.calls["pipe_write"]

    def bytes_of(self, *media: str) -> float:
        verbs = ("read", "write", *WAYS)
        return sum(self.returned[f"{medium}_{verb}"] for medium in media for verb in verbs)


def find_mix(kinds: Kinds, hand_overs: float) -> Mix:
    """Calls of no kind that is played, and only those, become plain ones."""
    mix = Mix(Counter(), Counter(), Counter())
    to_move = _add_files(mix, kinds)
    _add_processes(mix, kinds)
    _add_memory(mix, kinds)
    for protocol in PROTOCOLS:
        _add_traffic(mix, kinds, protocol)
    mix.counts.update({name: kinds.calls[name] for name in ("poll", "poll_change", "not_ready")})
    mix.counts.update(futex=kinds.calls["futex"], connect=kinds.calls["connect"] / 2)
    mix.sizes["poll"] = _within(kinds.returned["poll"] / max(kinds.calls["poll"], 1), _MOST_READY)
    mix.counts["plain"] = max(kinds.total["system_calls"] - mix.calls(), 0)

    mix.counts["hand_over"] = hand_overs
    for name in ("futex" if kinds.waits_on_futexes else "pipe", *_WAITS):
        excess = max(mix.calls() - kinds.total["system_calls"], 0)
        mix.counts[name] = max(mix.counts[name] - excess / CALLS.get(name, 1), 0)
    for name, size in to_move.items():
        mix.counts[name] = max(mix.counts[name], size / _LARGEST[name])
        mix.sizes[name] = _within(size / (mix.counts[name] or 1), _LARGEST[name])
    return mix


def _within(amount: float, most: float) -> int:
    return max(min(round(amount), int(most)), 1)


def _add_files(mix: Mix, kinds: Kinds) -> dict[str, float]:
    """Gives the bytes that are left to move in memory."""
    counts, calls, total = mix.counts, kinds.calls, kinds.total
    counts.update(open=calls["open"], stat=calls["stat"], rename=calls["rename"] / 2)
    counts.update(sync=calls["sync"], disk_read=total["disk_read"] / DISK_BLOCK)
    counts["disk_write"] = max(total["disk_written"] - calls["sync"] * PAGE, 0) / DISK_BLOCK
    counts["file_read"] = max(calls["file_read"] - counts["disk_read"], 0)
    counts["file_write"] = max(calls["file_write"] - counts["disk_write"] - counts["sync"], 0)
    counts["pipe"] = (calls["pipe_read"] + calls["pipe_write"]) / 2
    return {
        "file_read": max(kinds.returned["file_read"] - total["disk_read"], 0),
        "file_write": max(kinds.returned["file_write"] - total["disk_written"], 0),
        "pipe": kinds.bytes_of("pipe") / 2,
    }


def _add_processes(mix: Mix, kinds: Kinds) -> None:
    """A child that runs no program was forked. Samples tell how many of the others were."""
    processes = kinds.started["processes"]
    programs = min(kinds.started["programs"], processes)
    forks = processes - programs
    forked_programs = min(max(kinds.calls["fork"] - forks, 0), programs)
    mix.counts.update(fork=forks, fork_program=forked_programs, spawn=programs - forked_programs)
    mix.counts["thread"] = kinds.started["threads"]


def _add_memory(mix: Mix, kinds: Kinds) -> None:
    """Faults go first to new processes, then to new maps, whose removal costs more for them."""
    counts, maps = mix.counts, kinds.calls["map"] / 2
    programs = counts["spawn"] + counts["fork_program"]
    faults = kinds.total["page_faults"] - _FORK_FAULTS * (counts["fork"] + counts["fork_program"])
    each = min(int(faults / programs), _MOST_PROGRAM_FAULTS) if programs else 0
    mix.sizes["program"] = max(each, _LEAST_PROGRAM_FAULTS)
    faults = max(faults - programs * mix.sizes["program"], 0)
    mix.sizes["map"] = pages = min(int(faults / maps), _MOST_MAPPED_PAGES) if maps else 0
    mix.counts.update(map=maps, protect=kinds.calls["protect"] / 2, fault=faults - maps * pages)


def _add_traffic(mix: Mix, kinds: Kinds, protocol: str) -> None:
    names = [f"{protocol}_{way}" for way in WAYS]
    if not kinds.bytes_of(protocol):
        return
    needed = {x: max(kinds.messages[x], kinds.returned[x] / _LARGEST[x]) for x in names}
    most = max(needed.values())
    for name in names:
        messages = max(needed[name], most / _MOST_ONE_WAY)
        # Batches are kept within the messages that the peer has on their way.
        batch = kinds.messages[name] / max(kinds.calls[name], 1)
        mix.batches[name] = _within(batch, _LARGEST_BATCH * messages / most)
        mix.counts[name] = messages / mix.batches[name]
        mix.sizes[name] = _within(kinds.returned[name] / messages, _LARGEST[name])


def spread(mix: Mix, phases: list[Counter[str]], share: float) -> list[Counter[str]]:
    """That share of each operation, among the phases as the series that it belongs to is. Each
    remainder is carried into the next phase, so that rare operations are not lost."""
    series = {"fault": "page_faults", "hand_over": "context_switches"}
    series.update(disk_read="disk_read", disk_write="disk_written")
    played: list[Counter[str]] = [Counter() for _ in phases]
    for name, count in mix.counts.items():
        weights = [phase[series.get(name, "system_calls")] for phase in phases]
        weights = weights if any(weights) else [phase["seconds"] for phase in phases]
        owed = 0.0
        for counts, weight in zip(played, weights):
            owed += count * share * weight / sum(weights)
            counts[name] = max(round(owed), 0)
            owed -= counts[name]
    return played
