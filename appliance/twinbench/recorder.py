"""Record a footprint to replay: counts of what a process, its threads and its children do, with
no command line, file name or content. This one file needs Python 3.8, and changes no setting."""

from __future__ import annotations

import argparse
import contextlib
import ctypes
import json
import os
import re
import resource
import shlex
import signal
import struct
import subprocess
import sys
import time
import timeit
from collections import Counter
from operator import sub
from pathlib import Path
from typing import Any, NamedTuple

FORMAT = 1
_DESCRIPTOR_FOLDERS = ("/dev", "/dev/fd", "/proc/self/fd")
_PROCESS = ("user_cpu", "system_cpu", "page_faults")
_IO = ("disk_read", "disk_written", "io_calls", "io_bytes")
_NETWORK = ("network_received", "network_sent", "network_packets")
COUNTS = (*_PROCESS, "system_calls", "context_switches", *_IO, *_NETWORK)  # within each sample
LEVELS = ("working_set", "processes")  # at each sample's end

_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}.get(os.uname().machine, -1)
_SOFTWARE, _TRACEPOINT, _SWITCHES = 1, 2, 3
_DISABLED, _INHERIT, _ENABLE_ON_EXEC = 1, 2, 1 << 12
_IS_CGROUP, _CLOSE_ON_EXEC = 4, 8
_TICK = 1 / os.sysconf("SC_CLK_TCK")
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


def open_event(kind: int, config: int, bits: int, pid: int, cpu: int = -1, flags: int = 0) -> int:
    attributes = struct.pack("IIQ24xQ16x", kind, 64, config, bits)
    number, *rest = map(ctypes.c_long, (_PERF_EVENT_OPEN, pid, cpu, -1, flags | _CLOSE_ON_EXEC))
    event: int = ctypes.CDLL(None, use_errno=True).syscall(number, attributes, *rest)
    if event < 0:
        raise OSError(ctypes.get_errno(), f"perf_event_open: {os.strerror(ctypes.get_errno())}")
    return event


def time_counting(tracepoint: int) -> float:
    """The seconds that counting adds to one call, which replay takes off the recorded CPU."""
    plain = min(timeit.repeat(os.getppid, number=1000, repeat=30))
    with open(open_event(_TRACEPOINT, tracepoint, 0, 0), "rb"):
        return max(min(timeit.repeat(os.getppid, number=1000, repeat=30)) - plain, 0) / 1000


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
        if not self._own:  # for two counters in each thread
            _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        if "system_calls" not in self.missing:
            self._count_system_calls()
        try:
            self._attach("context_switches", _SOFTWARE, _SWITCHES)
        except OSError:
            if not self._own:
                self.notes.append("Without root, the last switches of threads that end are missed.")
        self._read()
        self.notes += [text for name, text in _TOUCHES.items() if name not in self.missing]
        self._began, self._time = time.clock_gettime(time.CLOCK_BOOTTIME) / _TICK, time.monotonic()

    def sample(self) -> None:
        before, started = self._totals, self._time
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
            tracepoint = int(Path(mounts[0], "events/raw_syscalls/sys_enter/id").read_text())
            self.counting_cost = time_counting(tracepoint)
            self._attach("system_calls", _TRACEPOINT, tracepoint)
        except OSError as error:
            fix = "To count calls, record as root, outside containers, with FTRACE_SYSCALLS."
            self.lack(("system_calls",), f"the tracepoint: {error.strerror}", fix)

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
                    for cpu in re.findall(r"(?m)^cpu(\d+)", Path("/proc/stat").read_text()):
                        add(0, folder, int(cpu), _IS_CGROUP)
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
        cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        return {
            "format": FORMAT,
            "kind": "footprint",
            "recorded": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "host": {"kernel": os.uname().release, "cpu": cpu[0] if cpu else None},
            "counting_cost": round(self.counting_cost, 10),
            "missing": self.missing,
            "notes": self.notes,
            "series": {**self.series, **dict.fromkeys(self.missing)},
        }


def record(recorder: Recorder, given: argparse.Namespace) -> int:
    """Sample until the time is up, the target ends or a signal comes. Gives a command's status."""
    output = sys.stderr if given.json else None
    child = subprocess.Popen(given.command, stdout=output) if given.command else None
    hang_up = {signal.SIGHUP} if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN else set()
    wakers = {signal.SIGINT, signal.SIGTERM, signal.SIGCHLD} | hang_up
    signal.pthread_sigmask(signal.SIG_BLOCK, wakers)  # for good, so that the footprint gets saved
    print(*recorder.notes, "Recording. Ctrl+C ends it early.", sep="\n", file=sys.stderr)
    end, status, stopped = time.monotonic() + given.seconds, child and child.poll(), False
    while not stopped:
        left = max(end - time.monotonic(), 0) if status is None else 0
        wait = left if left < 1.5 * given.interval else given.interval
        woken, status = signal.sigtimedwait(wakers, wait), child and child.poll()
        recorder.sample()
        stopped = woken.si_signo != signal.SIGCHLD if woken else wait == left
        stopped |= status is not None or not (child or recorder.alive)
    if child and status is None:
        child.terminate()
    return status if isinstance(status, int) and status != -signal.SIGINT else 0


def summarise(footprint: dict[str, Any], file: Path) -> str:
    seconds = sum(footprint["series"]["seconds"])
    lines = [f"Saved {seconds:.1f} s of footprint in {file}. CPU is in seconds, sizes in bytes.\n"]
    for name in (*COUNTS, *LEVELS):
        row = footprint["series"][name] or [0]
        rate = f"{sum(row) / seconds:>16,.{3 if 'cpu' in name else 0}f} a second"
        figure = f"{max(row):>16,} at most" if name in LEVELS else rate
        lack = footprint["missing"].get(name)
        lines.append(f"  {name:<18}{'not counted: ' + lack['why'] if lack else figure}")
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
