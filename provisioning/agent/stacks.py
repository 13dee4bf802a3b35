"""From perf's records to folded stacks: `program;outermost;...;innermost count`.

The kernel enters and leaves with interrupts off, so a timer that falls due meanwhile fires on the
first instruction of the program. Such samples are told from the program's own here.
"""

from __future__ import annotations

import bisect
import os
import re
import struct
from collections import Counter
from pathlib import Path

from .system import RequestError, read_text

USER_CODE = "[user code]"
AFTER_SYSTEM_CALL = "[return from system call]"
AFTER_FAULT = "[return from page fault]"
FAULT_ENTRY = "do_user_addr_fault"  # turns interrupts on again, and does little else itself
UNKNOWN = "[unknown]"
MOST_TEXT = 12 << 20  # which packs to well within a frame

_SYMBOLS = Path("/proc/kallsyms")
_LOST, _NAME, _FORK, _SAMPLE = 2, 3, 7, 9
_FAULT_SAMPLE_SIZE = 16
_MARKERS = (1 << 64) - 4095  # from here up, a stack's entries are no addresses
_IDLE = re.compile("do_idle|cpu_startup_entry|cpuidle_|.*safe_halt|default_idle")
_AT_WORK = re.compile(".*softirq")
# A timer that fell due while interrupts were off fires in these, whose caller did the work.
_TURNS_INTERRUPTS_ON = re.compile(
    r"_raw_\w+_unlock_irq|(pv_)?native_(irq_enable|restore_fl)|check_events|xen_irq_enable"
    r"|xen_restore_fl|xen_force_evtchn_callback|xen_hypercall_xen_version"
)
_COMPILERS_SUFFIX = re.compile(r"\..*")  # .isra.0, .cold


class Symbols:
    """The kernel's list is read once, and searched as text: parsing it all would take seconds."""

    def __init__(self) -> None:
        self._lines: list[bytes] = []
        self._names: dict[int, str] = {}

    def name(self, address: int) -> str:
        if address not in self._names:
            self._lines = self._lines or self.read()
            at = bisect.bisect(self._lines, b"%016x~" % address) - 1
            words = self._lines[at].split() if at >= 0 else []
            known = len(words) > 2 and words[1] in b"tTwW" and int(words[0], 16)
            name = _COMPILERS_SUFFIX.sub("", words[2].decode(errors="replace")) if known else ""
            self._names[address] = name or UNKNOWN
        return self._names[address]

    def read(self) -> list[bytes]:
        return sorted(_SYMBOLS.read_bytes().splitlines())

    def check(self) -> None:
        """Without names, even idling would pass for work. The first may all be offsets."""
        with _SYMBOLS.open("rb") as file:
            if not self._lines and b"ffff" not in file.read(1 << 16):
                raise RequestError("kernel.kptr_restrict hides its addresses")


class Tally:
    def __init__(self) -> None:
        self._in_kernel: Counter[tuple[int, bytes]] = Counter()  # by process and stack
        self._in_user: Counter[tuple[int, int]] = Counter()  # by process and site, or 0
        self._faults: Counter[int] = Counter()  # by site
        self._names: dict[int, str] = {}
        self._parents: dict[int, int] = {}
        self._lost = 0

    def read(self, records: bytes) -> None:
        at = 0
        while at < len(records):
            kind, _, size = struct.unpack_from("IHH", records, at)
            body, at = records[at + 8 : at + size], at + size
            if kind == _SAMPLE and size == _FAULT_SAMPLE_SIZE:
                self._faults[_site(int.from_bytes(body, "little"))] += 1
            elif kind == _SAMPLE:
                self._add_sample(body)
            elif kind == _NAME and body[:4] == body[4:8]:  # of a process, and not of a thread
                name = body[8:].partition(b"\0")[0].decode(errors="replace")
                self._names[int.from_bytes(body[:4], "little")] = name
            elif kind == _FORK and body[:4] != body[4:8]:
                child, parent = struct.unpack_from("II", body)
                self._parents[child] = parent
            elif kind == _LOST:
                self._lost += int.from_bytes(body[8:16], "little")

    def _add_sample(self, body: bytes) -> None:
        address, process, _, depth = struct.unpack_from("QIIQ", body)
        if address >> 63:
            self._in_kernel[process, body[24 : 24 + 8 * depth] or body[:8]] += 1
        else:
            # SYSCALL leaves the address that it returns to in RCX, which comes last.
            self._in_user[process, 0 if body[-8:] == body[:8] else _site(address)] += 1

    def fold(self, symbols: Symbols) -> str:
        """Without idle time, and without the profile's own work."""
        stacks: Counter[tuple[str, ...]] = Counter()
        for (process, stack), count in self._in_kernel.items():
            first, *callers = [x for (x,) in struct.iter_unpack("Q", stack) if x < _MARKERS] or [0]
            # A return address can lie just beyond the end of its function.
            frames = [symbols.name(x) for x in (*(each - 1 for each in callers[::-1]), first)]
            while frames[1:] and _TURNS_INTERRUPTS_ON.match(frames[-1]):
                frames.pop()
            is_idle = not process and any(map(_IDLE.match, frames))
            is_ours = process == os.getpid() or "___perf_sw_event" in frames  # sampling faults
            if not is_ours and (not is_idle or any(map(_AT_WORK.match, frames))):
                stacks[(self._name_program(process), *frames)] += count
        self._add_user_samples(stacks)
        if self._lost:
            stacks[UNKNOWN, UNKNOWN] += self._lost
        return _write(+stacks)

    def _add_user_samples(self, stacks: Counter[tuple[str, ...]]) -> None:
        """An instruction that faults has work of its own too. So the way out of its faults is
        charged at most twice what the way in took."""
        way_in = sum(count for stack, count in stacks.items() if stack[-1] == FAULT_ENTRY)
        each = 2 * way_in / max(sum(self._faults.values()), 1)
        allowed = {address: round(faults * each) for address, faults in self._faults.items()}
        for (process, address), count in self._in_user.items():
            if process != os.getpid():
                program, leaving = (
                    self._name_program(process) if process else "[others]",
                    min(count, allowed.get(address, 0)),
                )
                allowed[address] = allowed.get(address, 0) - leaving
                stacks[program, AFTER_FAULT] += leaving
                stacks[program, USER_CODE if address else AFTER_SYSTEM_CALL] += count - leaving

    def _name_program(self, process: int) -> str:
        """One that has gone and never took a name had its parent's."""
        if not process:  # idle, or outside the arm's own processes
            return "[kernel]"
        if process not in self._names:
            self._names[process] = UNKNOWN  # numbers come round again, so parents may form a ring
            parent = self._parents.get(process)
            own = read_text(f"/proc/{process}/comm")
            self._names[process] = own or (self._name_program(parent) if parent else UNKNOWN)
        return re.sub(r"[;\s]", "_", self._names[process].partition("/")[0]) or UNKNOWN


def _site(address: int) -> int:
    """Its place in its page, which is the same in every process of a program. Never 0."""
    return address & 0xFFF | 0x1000


def _write(stacks: Counter[tuple[str, ...]]) -> str:
    """If that is too long, the rarest stacks lose their outer frames."""
    text = ""
    for least, kept in ((0, 0), (2, 6), (16, 4), (1 << 60, 3), (1 << 60, 1)):
        lines: Counter[str] = Counter()
        for (program, *frames), count in stacks.items():
            lines[";".join((program, *(frames[-kept:] if count < least else frames)))] += count
        text = "".join(f"{stack} {count}\n" for stack, count in lines.most_common())
        if len(text) <= MOST_TEXT:
            return text
    return text[: text.rfind("\n", 0, MOST_TEXT) + 1]
