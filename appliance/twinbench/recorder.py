"""Record a footprint to replay: counts of what a process, its threads and its children do, with
no command line, file name or content. This one file needs Python 3.8, and changes no setting."""

from __future__ import annotations

import argparse
import contextlib
import ctypes
import fcntl
import itertools
import json
import mmap
import os
import random
import re
import resource
import shlex
import signal
import struct
import subprocess
import sys
import time
import timeit
from collections import Counter, defaultdict
from io import FileIO
from operator import itemgetter, sub
from pathlib import Path
from typing import Any, NamedTuple

FORMAT = 2
_DESCRIPTOR_FOLDERS = ("/dev", "/dev/fd", "/proc/self/fd")
_PROCESS = ("user_cpu", "system_cpu", "page_faults")
_IO = ("disk_read", "disk_written", "io_calls", "io_bytes")
_NETWORK = ("network_received", "network_sent", "network_packets")
COUNTS = (*_PROCESS, "system_calls", "context_switches", *_IO, *_NETWORK)  # within each sample
LEVELS = ("working_set", "processes")  # at each sample's end

# The kinds of system call, with their numbers on x86-64. All the rest are "other".
_NUMBERS = {
    "read": (0, 19),  # these two become the kind that their descriptor has
    "write": (1, 20, 40),
    "receive": (45, 47),
    "send": (44, 46),
    "udp_receive_batch": (299,),
    "udp_send_batch": (307,),
    "file_read": (17, 295, 327),
    "file_write": (18, 296, 326, 328),
    "poll": (7, 23, 232, 270, 271, 281, 441),
    "poll_change": (233,),
    "connect": (42, 43, 288),
    "futex": (202, 449, 454, 455),
    "open": (2, 85, 257, 437),
    "stat": (4, 6, 21, 78, 80, 89, 137, 217, 262, 267, 269, 332, 439),
    "rename": (82, 83, 84, 86, 87, 88, 258, 263, 264, 265, 266, 316),
    "sync": (26, 74, 75),
    "map": (9, 11, 12, 25, 28),
    "protect": (10, 329),
    "fork": (56, 57),
}
_KIND_OF = {number: kind for kind, numbers in _NUMBERS.items() for number in numbers}
_BY_DESCRIPTOR = ("read", "write", "receive", "send")
# What these return is an amount. What others return, such as an address, is not kept.
_TRANSFERS = (*_BY_DESCRIPTOR, "udp_receive_batch", "udp_send_batch", "file_read", "file_write")
_CLONE, _SHARES_MEMORY, _WOULD_BLOCK = 56, 0x100, -11

_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}.get(os.uname().machine, -1)
_SOFTWARE, _TRACEPOINT, _CLOCK, _SWITCHES, _NOTHING = 1, 2, 0, 3, 9
_DISABLED, _INHERIT, _ENABLE_ON_EXEC = 1, 2, 1 << 12
_IS_CGROUP, _CLOSE_ON_EXEC = 4, 8
_WITH_STARTS = 1 << 9 | 1 << 13 | 1 << 24  # a record of each new process, thread and program
_PID_RESULT_REGISTERS, _FIRST_ARGUMENT = 0x1402, 1 << 5
_NEW_NAME, _NEW_TASK, _SAMPLE, _BY_EXEC, _64_BITS = 3, 7, 9, 1 << 13, 2
_SET_PERIOD = 0x40082404
_RING, _HEAD = 64 * mmap.PAGESIZE, 1024  # at _HEAD are the kernel's place in a ring, and ours
_OWN_SAMPLES, _ALL_SAMPLES = 1500, 7500  # in a second: of the service, and of the whole host
_FIRST_PERIOD, _LEAST_PRIME = 11, 5
_MANY_PROCESSES, _CLOCK_PERIOD, _MODE, _IN_KERNEL = 10, 3_989_000, 7, 1  # ns, off the tick's beat
_EMPTYING_SECONDS = 0.2  # soon enough that most descriptors are still open
_TICK = 1 / os.sysconf("SC_CLK_TCK")
_OPEN_FILES = resource.getrlimit(resource.RLIMIT_NOFILE)
_GONE = (FileNotFoundError, ProcessLookupError)
_TOUCHES = {
    "system_calls": "Counting system calls slows each one on this host a little while it lasts.",
    "working_set": "Measuring the working set touches the process: each sample clears its pages' "
    "accessed bits (clear_refs), which stalls it briefly and makes them look idle to reclaim.",
}


class Stat(NamedTuple):
    parent: int
    born: int
    exited: bool
    reaps: bool  # whether its children's totals join its own when they end
    totals: dict[str, float]


def read_stat(pid: int) -> Stat | None:
    try:
        field = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except (*_GONE, PermissionError):
        return None
    number = [0, *map(int, field[1:31])]
    user, system = (number[11] + number[13]) * _TICK, (number[12] + number[14]) * _TICK
    totals = dict(zip(_PROCESS, (user, system, sum(number[7:11]))))
    reaps = not number[30] >> (signal.SIGCHLD - 1) & 1
    return Stat(number[1], number[19], not number[20], reaps, totals)


def read_fields(path: str) -> Counter[str]:
    pairs = re.findall(r"(?m)^(\w+):?\s+(\d+)", Path(path).read_text(errors="replace"))
    return Counter({name: int(value) for name, value in pairs})


def read_network(pid: int) -> list[int]:
    """At the IP layer, where a bond or a bridge does not count a packet twice."""
    seen: Counter[str] = Counter()
    for name in ("snmp", "netstat"):
        rows = [line.split() for line in Path(f"/proc/{pid}/net/{name}").read_text().splitlines()]
        for names, values in zip(rows[::2], rows[1::2]):
            if names[0] in ("Ip:", "IpExt:"):
                seen.update(dict(zip(names[1:], map(int, values[1:]))))
    with contextlib.suppress(FileNotFoundError):
        seen.update(read_fields(f"/proc/{pid}/net/snmp6"))
    groups = (["InOctets"], ["OutOctets"], ["InReceives", "OutRequests"])
    return [sum(seen[name] + seen[f"Ip6{name}"] for name in group) for group in groups]


def limit_open_files(most: int = _OPEN_FILES[0]) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, _OPEN_FILES[1]))


def list_cpus() -> list[int]:
    return [int(cpu) for cpu in re.findall(r"(?m)^cpu(\d+)", Path("/proc/stat").read_text())]


def open_event(
    kind: int, config: int, bits: int, pid: int, cpu: int = -1, flags: int = 0, period: int = 0
) -> int:
    fields, registers = (_PID_RESULT_REGISTERS, _FIRST_ARGUMENT) if period else (0, 0)
    attributes = struct.pack("IIQQQ8xQ32xQ8x", kind, 96, config, period, fields, bits, registers)
    number, *rest = map(ctypes.c_long, (_PERF_EVENT_OPEN, pid, cpu, -1, flags | _CLOSE_ON_EXEC))
    event: int = ctypes.CDLL(None, use_errno=True).syscall(number, attributes, *rest)
    if event < 0:
        raise OSError(ctypes.get_errno(), f"perf_event_open: {os.strerror(ctypes.get_errno())}")
    return event


def time_counting(tracepoint: int) -> float:
    """The seconds that two events add to one call, which replay takes off the recorded CPU."""
    plain = min(timeit.repeat(os.getppid, number=1000, repeat=30))
    own = (_TRACEPOINT, tracepoint, 0, 0)
    with FileIO(open_event(*own)), FileIO(open_event(*own)):
        return max(min(timeit.repeat(os.getppid, number=1000, repeat=30)) - plain, 0) / 1000


def choose_period(least: float) -> int:
    """Every call, or a prime that keeps changing: others fall into step with a service's loop."""
    if least <= 1.5:
        return 1
    numbers = itertools.count(int(max(least, _LEAST_PRIME) * random.uniform(1, 2)))
    return next(n for n in numbers if all(n % each for each in range(2, int(n**0.5) + 1)))


def read_medium(pid: int, descriptor: int) -> str:
    """Without a stat, which a file server that is down would never answer."""
    link = f"/proc/{pid}/fd/{descriptor}"
    target = os.readlink(link)
    if not target.startswith("socket:"):
        return "file" if target.startswith("/") else "pipe"
    protocol = os.getxattr(link, "system.sockprotoname")
    return "tcp" if b"TCP" in protocol else "udp" if b"UDP" in protocol else "pipe"


def name_kind(number: int, result: int, first: int) -> str:
    kind = _KIND_OF.get(number, "other")
    if result == _WOULD_BLOCK and kind in (*_TRANSFERS, "connect"):
        return "not_ready"
    if kind == "fork" and (result <= 0 or (number == _CLONE and first & _SHARES_MEMORY)):
        return "other"
    if result < 0 and kind in (*_TRANSFERS, "open"):
        return "stat" if kind == "open" else "other"
    return kind


def name_transfer(kind: str, medium: str) -> str:
    if medium == "file" and kind in ("receive", "send"):
        medium = "tcp"  # it was a socket, which has been closed
    verbs = ("receive", "send") if medium in ("tcp", "udp") else ("read", "write")
    return f"{medium}_{verbs[kind in ('write', 'send')]}"


class Ring:
    """What the kernel reports from one CPU."""

    def __init__(self, kind: int, config: int, bits: int, cpu: int, period: int = 1) -> None:
        event = open_event(kind, config, bits, -1, cpu, period=period)
        self.event, self._counted = FileIO(event), 0
        self._memory = mmap.mmap(event, mmap.PAGESIZE + _RING)

    def take(self) -> tuple[int, dict[int, list[bytes]]]:
        """The events that were counted since the last time, and the records by their type."""
        before, (self._counted,) = self._counted, struct.unpack("Q", self.event.read(8))
        head, tail = struct.unpack_from("QQ", self._memory, _HEAD)
        first = mmap.PAGESIZE
        start = first + tail % _RING
        end = start + head - tail
        content = self._memory[start:end] + self._memory[first : max(end - _RING, first)]
        self._memory[_HEAD + 8 : _HEAD + 16] = struct.pack("Q", head)
        records, at = defaultdict(list), 0
        while at < len(content):
            kind, size = struct.unpack_from("I2xH", content, at)
            records[kind].append(content[at : at + size])
            at += size
        return self._counted - before, records


class Sampler:
    """Finds the kinds of call from one in so many on each CPU. An event for each thread would
    start its period anew in each child, and so never see the calls of one that ends soon."""

    def __init__(self, tracepoint: int) -> None:
        self._rings = [Ring(_TRACEPOINT, tracepoint, 0, cpu, _FIRST_PERIOD) for cpu in list_cpus()]
        # Apart, so that a flood of samples cannot crowd out the start of a process.
        self._starts = [Ring(_SOFTWARE, _NOTHING, _WITH_STARTS, cpu) for cpu in list_cpus()]
        self._clocks: list[Ring] = []
        self._ticks = {"user": 0, "kernel": 0}
        self._pids: set[int] = set()
        self._media: dict[tuple[int, int], str] = {}
        self._looked_at: set[tuple[int, int]] = set()
        self._calls: dict[str, float] = defaultdict(float)
        self._returned: dict[str, float] = defaultdict(float)
        self._started = dict.fromkeys(("processes", "threads", "programs"), 0)
        self._samples = 0

    def begin(self) -> None:
        for ring in (*self._rings, *self._starts):
            ring.take()
        self._least: float = _FIRST_PERIOD
        self._emptied = time.monotonic()

    def follow(self, pids: set[int]) -> None:
        """Their descendants are followed too, from the moment that each starts."""
        self._pids = pids
        self._media = {key: medium for key, medium in self._media.items() if key[0] in pids}

    def empty(self) -> None:
        taken = [ring.take() for ring in self._rings]
        self._add_starts([ring.take()[1] for ring in self._starts])
        self._looked_at.clear()
        pids, own = self._pids - {os.getpid()}, 0.0
        for calls, records in taken:
            weight = calls / max(len(records[_SAMPLE]), 1)  # right even if the ring ran full
            for record in records[_SAMPLE]:
                if (pid := struct.unpack_from("I", record, 8)[0]) in pids:
                    self._add_call(pid, record, weight)
                    own += weight
        self._add_ticks(pids)
        load = max(own / _OWN_SAMPLES, sum(calls for calls, _ in taken) / _ALL_SAMPLES)
        seconds = max(time.monotonic() - self._emptied, _EMPTYING_SECONDS / 4)
        self._set_period(max(load / seconds, self._least / 2))  # a burst may come again

    def conclude(self, calls: float) -> dict[str, Any] | None:
        """`calls` is the exact count, of which the samples give each kind's share."""
        if not (sampled := sum(self._calls.values())):
            return None
        scale = calls / sampled
        kinds = {
            kind: {"calls": round(count * scale), "returned": round(self._returned[kind] * scale)}
            for kind, count in sorted(self._calls.items())
        }
        counted = {"started": self._started, "ticks": self._ticks}
        return {"samples": self._samples, "kinds": kinds, **counted}

    def _add_call(self, pid: int, record: bytes, weight: float) -> None:
        number, result, bits, first = struct.unpack("=qq4xQI4x", record[-36:])
        kind = name_kind(number, result, first) if bits == _64_BITS else "other"
        amount = max(result, 0) if kind in (*_TRANSFERS, "poll") else 0
        if kind in _BY_DESCRIPTOR:
            kind = name_transfer(kind, self._find_medium(pid, first))
        self._calls[kind] += weight
        self._returned[kind] += weight * amount
        self._samples += 1

    def _find_medium(self, pid: int, descriptor: int) -> str:
        if (pid, descriptor) not in self._looked_at:
            self._looked_at.add((pid, descriptor))
            with contextlib.suppress(OSError):  # closed since, so its last medium stands
                self._media[pid, descriptor] = read_medium(pid, descriptor)
        return self._media.get((pid, descriptor), "file")

    def _add_starts(self, rings: list[dict[int, list[bytes]]]) -> None:
        # By their time, since a child's record may be in an earlier CPU's ring than its parent's.
        tasks = (struct.unpack_from("II8xQ", each, 8) for ring in rings for each in ring[_NEW_TASK])
        for pid, parent, _ in sorted(tasks, key=itemgetter(2)):
            if parent in self._pids:
                self._pids.add(pid)
                self._started["threads" if pid == parent else "processes"] += 1
        names = (struct.unpack_from("=H2xI", each, 4) for ring in rings for each in ring[_NEW_NAME])
        self._started["programs"] += sum(pid in self._pids for how, pid in names if how & _BY_EXEC)

    def _add_ticks(self, pids: set[int]) -> None:
        """Linux books a process that ends before its first tick as user time. A timer on each CPU
        tells the truth, and only runs for a service that keeps starting processes."""
        for record in (each for ring in self._clocks for each in ring.take()[1][_SAMPLE]):
            how, pid = struct.unpack_from("=H2xI", record, 4)
            self._ticks["kernel" if how & _MODE == _IN_KERNEL else "user"] += pid in pids
        if not self._clocks and self._started["processes"] >= _MANY_PROCESSES:
            with contextlib.suppress(OSError):  # which must not end a recording
                self._clocks = [Ring(_SOFTWARE, _CLOCK, 0, x, _CLOCK_PERIOD) for x in list_cpus()]

    def _set_period(self, least: float) -> None:
        period = struct.pack("Q", choose_period(least))
        for ring in self._rings:
            fcntl.ioctl(ring.event, _SET_PERIOD, period)
        self._least, self._emptied = least, time.monotonic()


class Recorder:
    def __init__(self, pid: int | None, cgroup: Path | None, all_network: bool) -> None:
        """With neither a pid nor a cgroup, it records the children that this process starts."""
        self._own = None if pid or cgroup else os.getpid()
        self._root, self._cgroup, self._all_network = pid or self._own, cgroup, all_network
        self.members: dict[int, Stat] = {}
        self._outsiders: set[int] = set()
        self._past: Counter[str] = Counter()  # what no member's totals hold, or should not
        self._totals: dict[str, float] = dict.fromkeys(COUNTS, 0)
        self._switches: dict[str, int] = {}
        self._networks: dict[int, list[int]] = {}
        self._events: dict[str, list[int]] = {}
        self.sampler: Sampler | None = None
        self._began = float("inf")  # in clock ticks since boot
        self.series: dict[str, list[float]] = {name: [] for name in ("seconds", *COUNTS, *LEVELS)}
        self.missing: dict[str, dict[str, str]] = {}
        self.notes: list[str] = []
        self.counting_cost, self.saw_network = 0.0, False

    @property
    def alive(self) -> list[int]:
        return [pid for pid, stat in self.members.items() if not stat.exited and pid != self._own]

    def lack(self, names: tuple[str, ...], why: str, fix: str) -> None:
        for name in names:
            self.missing.setdefault(name, {"why": why, "fix": fix})

    def begin(self) -> None:
        self._follow()
        if not (self._own or self.alive):
            raise ProcessLookupError(0, "no process runs there; see ps and /proc/PID/cgroup")
        limit_open_files(_OPEN_FILES[1])  # for two counters in each thread, and rings on each CPU
        if "system_calls" not in self.missing:
            self._count_system_calls()
        try:
            self._attach("context_switches", _SOFTWARE, _SWITCHES)
        except OSError:
            if not self._own:
                self.notes.append("Without root, the last switches of threads that end are missed.")
        self._read()
        if self.sampler:
            self.sampler.begin()
        self.notes += [text for name, text in _TOUCHES.items() if name not in self.missing]
        self._began, self._time = time.clock_gettime(time.CLOCK_BOOTTIME) / _TICK, time.monotonic()

    def sample(self) -> None:
        before, started = self._totals, self._time
        if self.sampler:
            self.sampler.empty()
        levels, self._time = self._read(), time.monotonic()
        row = {name: self._totals[name] - before[name] for name in COUNTS}
        for name, value in {"seconds": self._time - started, **row, **levels}.items():
            self.series[name].append(round(value, 4))

    def _count_system_calls(self) -> None:
        # Only where it is mounted already: a look into debugfs would mount it.
        table = Path("/proc/mounts").read_text(errors="replace")
        if not (mounts := re.findall(r"(?m)^\S+ (\S+) tracefs ", table)):
            fix = "To count calls, record as root after: mount -t tracefs nodev /sys/kernel/tracing"
            return self.lack(("system_calls",), "tracefs is not mounted", fix)
        try:
            # A call's end tells what it returned, and its arguments are still in their registers.
            tracepoint = int(Path(mounts[0], "events/raw_syscalls/sys_exit/id").read_text())
            self.counting_cost = time_counting(tracepoint)
            self._attach("system_calls", _TRACEPOINT, tracepoint)
            self._sample_system_calls(tracepoint)
        except OSError as error:
            fix = "To count calls, record as root, outside containers, with FTRACE_SYSCALLS."
            self.lack(("system_calls",), f"the tracepoint: {error.strerror}", fix)

    def _sample_system_calls(self, tracepoint: int) -> None:
        if os.uname().machine != "x86_64":
            return self.lack(("calls",), "only those of x86-64 are known", "Record on x86-64.")
        try:
            self.sampler = Sampler(tracepoint)
        except OSError as error:
            fix = "To learn the kinds of call, record as root, outside containers."
            self.lack(("calls",), f"sampling: {error.strerror}", fix)

    def _attach(self, name: str, kind: int, config: int) -> None:
        events = []
        with contextlib.ExitStack() as undo:

            def add(*where: int) -> None:
                events.append(open_event(kind, config, *where))
                undo.callback(os.close, events[-1])

            if self._own:
                add(_DISABLED | _INHERIT | _ENABLE_ON_EXEC, 0)
            elif self._cgroup:
                folder = os.open(self._cgroup, os.O_RDONLY)
                with contextlib.suppress(OSError):  # as on most hierarchies of cgroup v1
                    for cpu in list_cpus():
                        add(0, folder, cpu, _IS_CGROUP)
                os.close(folder)
            for thread in [] if events else self._threads():
                with contextlib.suppress(ProcessLookupError):
                    add(_INHERIT, int(thread))
            undo.pop_all()
        self._events[name] = events

    def _threads(self) -> list[str]:
        threads: list[str] = []
        for pid in self.members.keys() - {self._own}:
            with contextlib.suppress(*_GONE):
                threads += [path.name for path in Path(f"/proc/{pid}/task").iterdir()]
        return threads

    def _follow(self) -> None:
        """Bring the members up to date. One that is orphaned or moved away stays a member."""
        listed = {int(path.name) for path in Path("/proc").iterdir() if path.name.isdigit()}
        given = {self._root} if self._root and not self.members else set()
        for file in self._cgroup.glob("**/cgroup.procs") if self._cgroup else ():
            with contextlib.suppress(OSError):
                given |= set(map(int, file.read_text().split())) - {os.getpid()}
        self._outsiders = (self._outsiders & listed | {os.getpid()}) - given - self.members.keys()
        stats = {pid: stat for pid in sorted(listed - self._outsiders) if (stat := read_stat(pid))}
        old = self.members
        stayed = {pid for pid in old.keys() & stats.keys() if old[pid].born == stats[pid].born}
        inside = stayed | given & stats.keys()
        while born := {pid for pid in stats.keys() - inside if stats[pid].parent in inside}:
            inside |= born
        self._outsiders |= stats.keys() - inside
        for pid in old.keys() - stayed:
            heir = old[pid].parent
            while heir in old and heir not in stayed and old[heir].reaps:
                heir = old[heir].parent
            if heir not in stayed or not old[heir].reaps:
                self._past.update(old[pid].totals)
        self.members = {pid: stats[pid] for pid in inside}
        for pid, stat in self.members.items():
            if pid == self._own:
                used = resource.getrusage(resource.RUSAGE_CHILDREN)
                ended = (used.ru_utime, used.ru_stime, used.ru_minflt + used.ru_majflt)
                stat.totals.update(zip(_PROCESS, ended))
                switches = used.ru_nvcsw + used.ru_nivcsw  # also of those that no sample saw
                self._past["context_switches"] = max(self._past["context_switches"], switches)
            stat.totals.update(self._read_io(pid, old[pid].totals if pid in stayed else {}))
            if pid not in stayed and stat.born + 1 < self._began:
                self._past.subtract(stat.totals)

    def _read_io(self, pid: int, last: dict[str, float]) -> dict[str, float]:
        try:
            io = read_fields(f"/proc/{pid}/io")
            if pid == self._own:  # without what this thread has read and written
                io.subtract(read_fields("/proc/thread-self/io"))
            calls, size = io["syscr"] + io["syscw"], io["rchar"] + io["wchar"]
            return dict(zip(_IO, (io["read_bytes"], io["write_bytes"], calls, size)))
        except OSError as error:
            self._lack_unless_gone(pid, _IO, f"/proc/PID/io: {error.strerror}")
            return {name: last.get(name, 0) for name in _IO}

    def _lack_unless_gone(self, pid: int, names: tuple[str, ...], why: str) -> None:
        if (stat := read_stat(pid)) and not stat.exited:
            self.lack(names, why, "Record as root, or as the process's own user.")

    def _read(self) -> dict[str, float]:
        self._follow()
        if self.sampler:
            self.sampler.follow(set(self.members))
        self._add_network()
        for thread in [] if "context_switches" in self._events else self._threads():
            with contextlib.suppress(*_GONE):
                status = read_fields(f"/proc/{thread}/status")
                count = status["voluntary_ctxt_switches"] + status["nonvoluntary_ctxt_switches"]
                self._past["context_switches"] += max(count - self._switches.get(thread, 0), 0)
                self._switches[thread] = count
        totals = self._past.copy()
        for stat in self.members.values():
            totals.update(stat.totals)
        for name, events in self._events.items():
            totals[name] = sum(struct.unpack("Q", os.read(event, 8))[0] for event in events)
        # A child that is reaped between two reads is in neither's totals until the next sample.
        self._totals = {name: max(totals[name], self._totals[name]) for name in COUNTS}
        return {"working_set": self._read_working_set(), "processes": len(self.alive)}

    def _add_network(self) -> None:
        """Linux counts traffic by network namespace, and not by process."""
        before, self._networks = self._networks, {}
        ours = Path("/proc/self/net/snmp").stat().st_ino
        for pid in self.members:
            with contextlib.suppress(OSError):
                space = Path(f"/proc/{pid}/net/snmp").stat().st_ino
                if space not in self._networks and (space != ours or self._all_network):
                    now = self._networks[space] = read_network(pid)
                    self._past.update(dict(zip(_NETWORK, map(sub, now, before.get(space, now)))))
        self.saw_network |= bool(self._networks)

    def _read_working_set(self) -> int:
        total = 0
        for pid in [] if "working_set" in self.missing else self.alive:
            try:
                total += read_fields(f"/proc/{pid}/smaps_rollup")["Referenced"] << 10
                Path(f"/proc/{pid}/clear_refs").write_text("1")
            except OSError as error:
                self._lack_unless_gone(pid, ("working_set",), f"its pages: {error.strerror}")
        return total

    def footprint(self) -> dict[str, Any]:
        if not self.saw_network:
            fix = "If little else uses the network here, --all-network counts all of its traffic."
            self.lack(_NETWORK, "the process shares this network namespace", fix)
        if not any(self.series["working_set"]):
            self.lack(("working_set",), "it ended within one sample", "Give a shorter --interval.")
        calls = self.sampler and self.sampler.conclude(sum(self.series["system_calls"]))
        if uncounted := self.missing.get("system_calls"):
            self.missing["calls"], calls = uncounted, None
        elif not calls:
            self.lack(("calls",), "none was sampled", "Record for longer, while it is at work.")
        cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        return {
            "format": FORMAT,
            "kind": "footprint",
            "recorded": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "host": {"kernel": os.uname().release, "cpu": cpu[0] if cpu else None},
            "counting_cost": round(self.counting_cost, 10),
            "missing": self.missing,
            "notes": self.notes,
            "calls": calls,
            "series": {
                key: None if key in self.missing else self.series[key] for key in self.series
            },
        }


def wait_for(wakers: set[signal.Signals], seconds: float, sampler: Sampler | None) -> int | None:
    """Gives the signal that came within that time, if one did."""
    end = time.monotonic() + seconds
    while sampler and end - time.monotonic() > 1.5 * _EMPTYING_SECONDS:
        if woken := signal.sigtimedwait(wakers, _EMPTYING_SECONDS):
            return woken.si_signo
        sampler.empty()
    woken = signal.sigtimedwait(wakers, max(end - time.monotonic(), 0))
    return woken.si_signo if woken else None


def record(recorder: Recorder, given: argparse.Namespace) -> int:
    """Sample until the time is up, the target ends or a signal comes. Gives a command's status."""
    output = sys.stderr if given.json else None
    child = None
    if given.command:
        child = subprocess.Popen(given.command, stdout=output, preexec_fn=limit_open_files)
    hang_up = {signal.SIGHUP} if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN else set()
    wakers = {signal.SIGINT, signal.SIGTERM, signal.SIGCHLD} | hang_up
    signal.pthread_sigmask(signal.SIG_BLOCK, wakers)  # for good, so that the footprint gets saved
    print(*recorder.notes, "Recording. Ctrl+C ends it early.", sep="\n", file=sys.stderr)
    end, status, stopped = time.monotonic() + given.seconds, child and child.poll(), False
    while not stopped:
        left = max(end - time.monotonic(), 0) if status is None else 0
        wait = left if left < 1.5 * given.interval else given.interval
        woken, status = wait_for(wakers, wait, recorder.sampler), child and child.poll()
        recorder.sample()
        stopped = woken != signal.SIGCHLD if woken else wait == left
        stopped |= status is not None or not (child or recorder.alive)
    if child and status is None:
        child.terminate()
    return status if isinstance(status, int) and status != -signal.SIGINT else 0


def name_kinds(footprint: dict[str, Any]) -> str:
    if not footprint["calls"]:
        return f"not known: {footprint['missing']['calls']['why']}"
    counts = Counter({name: kind["calls"] for name, kind in footprint["calls"]["kinds"].items()})
    total = max(sum(counts.values()), 1)
    return ", ".join(f"{name} {count / total:.0%}" for name, count in counts.most_common(4))


def summarise(footprint: dict[str, Any], file: Path) -> str:
    seconds = sum(footprint["series"]["seconds"])
    lines = [f"Saved {seconds:.1f} s of footprint in {file}. CPU is in seconds, sizes in bytes.\n"]
    for name in (*COUNTS, *LEVELS):
        row = footprint["series"][name] or [0]
        rate = f"{sum(row) / seconds:>16,.{3 if 'cpu' in name else 0}f} a second"
        figure = f"{max(row):>16,} at most" if name in LEVELS else rate
        lack = footprint["missing"].get(name)
        lines.append(f"  {name:<18}{'not counted: ' + lack['why'] if lack else figure}")
    lines.append(f"  {'kinds of call':<18}{name_kinds(footprint)}")
    lines += ["", *dict.fromkeys(lack["fix"] for lack in footprint["missing"].values())]
    return "\n".join([*lines, f"Next, with twinbench: twinbench replay {shlex.quote(str(file))}"])


def read_arguments(arguments: list[str], program: str | None) -> argparse.Namespace:
    usage = "%(prog)s [OPTIONS] (--pid N | --cgroup PATH | -- COMMAND...)"
    add = (parser := argparse.ArgumentParser(program, usage, __doc__)).add_argument
    add("--pid", type=int, metavar="N", help="a running process")
    add("--cgroup", metavar="PATH", help="whole, or relative to /sys/fs/cgroup")
    add("--seconds", type=float, metavar="S", help="default: 60, or until COMMAND ends")
    add("--interval", type=float, default=1, metavar="S", help="between samples; default: 1")
    add("-o", "--output", type=Path, metavar="FILE", help="default: footprint-DATE-TIME.json")
    add("--force", action="store_true", help="let -o replace a file that is not a footprint")
    add("--skip", action="append", default=[], choices=_TOUCHES, help="what disturbs the process")
    add("--all-network", action="store_true", help="count all traffic here as the process's")
    add("--json", action="store_true", help="print the footprint, and nothing else")
    add("--script", action="store_true", help="print the recorder, to copy to another host")
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    given = parser.parse_args(arguments)
    given.command = given.command[given.command[:1] == ["--"] :]
    if sum(map(bool, (given.pid, given.cgroup, given.command, given.script))) != 1:
        parser.error("give one of --pid N, --cgroup PATH, -- COMMAND and --script")
    longest = 86_400 * given.interval
    if given.seconds is None:
        given.seconds = longest if given.command else 60
    if not (0.05 <= given.interval <= 3600 and 0 < given.seconds <= longest):
        parser.error("give an --interval of 0.05 to 3600, and --seconds for 1 to 86400 samples")
    if given.cgroup:
        is_whole = os.access(f"{given.cgroup}/cgroup.procs", os.R_OK)
        given.cgroup = Path(given.cgroup if is_whole else f"/sys/fs/cgroup/{given.cgroup}")
    return given


def is_stream(file: Path) -> bool:
    """A device, a pipe, or an open descriptor such as /dev/stdout, even if that leads to a file."""
    return file.exists() and (not file.is_file() or str(file.parent) in _DESCRIPTOR_FOLDERS)


def check_output(file: Path, force: bool) -> None:
    needed = [file] * file.exists() + [Path(os.path.realpath(file)).parent] * (not is_stream(file))
    if file.is_dir() or not all(os.access(each, os.W_OK) for each in needed):
        raise PermissionError(0, "it cannot be written; choose another with -o", str(file))
    if file.exists() and not (force or is_stream(file)):
        with file.open("rb") as old:
            if not re.match(rb'\Z|\{"format":\d+,"kind":"footprint"', old.read(100)):
                raise FileExistsError(0, "it is not a footprint; --force replaces it", str(file))


def save(file: Path, text: str) -> None:
    """Whole or not at all, like `twinbench.files`, which this one file cannot import."""
    if is_stream(file):
        with file.open("a") as stream:
            stream.write(text)
        return
    real = Path(os.path.realpath(file))
    unfinished = real.with_name(f".twinbench-{os.urandom(4).hex()}")
    try:
        with unfinished.open("x") as new:
            if real.exists():
                with contextlib.suppress(PermissionError):
                    os.fchmod(new.fileno(), (old := real.stat()).st_mode & 0o777)
                    os.fchown(new.fileno(), old.st_uid, old.st_gid)
            print(text, end="", file=new, flush=True)
            os.fsync(new.fileno())
        unfinished.replace(real)
    finally:
        unfinished.unlink(missing_ok=True)


def main(arguments: list[str], program: str | None = None) -> int:
    given = read_arguments(arguments, program)
    if given.script:
        sys.stdout.write(Path(__file__).read_text())
        return 0
    file = given.output or Path(time.strftime("footprint-%Y%m%d-%H%M%S.json"))
    recorder = Recorder(given.pid, given.cgroup, given.all_network)
    recorder.lack(given.skip, "it was skipped", "Leave out --skip to count everything.")
    try:
        check_output(file, given.force)
        recorder.begin()
        status = record(recorder, given)
    except OSError as error:
        subject = error.filename or given.cgroup or f"--pid {given.pid}"
        print(f"Error: {subject}: {error.strerror}. Nothing was recorded.", file=sys.stderr)
        return 2
    text = json.dumps(footprint := recorder.footprint(), separators=(",", ":"))
    try:
        save(file, f"{text}\n")
        summary = summarise(footprint, file)
    except OSError as error:
        summary = f"Error: {file}: {error.strerror}. The footprint follows; save it elsewhere."
        given.json, status = True, status or 1
    else:
        summary += f"\nThe command failed, with status {status}." * bool(status)
    print(summary, file=sys.stderr if given.json else sys.stdout)
    print(f"{text}\n" * given.json, end="")
    return int(status != 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
