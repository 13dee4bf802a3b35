"""Samples of what the arm's CPUs are doing, taken by a timer."""

from __future__ import annotations

import base64
import mmap
import os
import struct
import threading
import zlib

from .frames import Message
from .perf import SOFTWARE, open_events
from .stacks import Symbols, Tally

PERIOD = 1_003_000  # ns; a round number would keep step with the kernel's tick

_CPU_CLOCK, _PAGE_FAULTS = 0, 2
_FAULTS_A_SAMPLE = 101
_ADDRESS, _PROCESS, _STACK, _USER_REGISTERS = 0x1, 0x2, 0x20, 0x1000
_NOT_IN_KERNEL, _WITH_NAMES, _WITH_FORKS, _NO_USER_STACK = 1 << 5, 1 << 9, 1 << 13, 1 << 22
_RCX = 1 << 2
_RING = 128 * mmap.PAGESIZE
_HEAD = 1024  # where a ring's first page has the kernel's place in it, and then ours
_EMPTYING_SECONDS = 0.5
_HELD_BYTES = 8 << 20  # reading them waits for the trial's end unless there are more


class Ring:
    def __init__(self, event: int) -> None:
        self._memory = mmap.mmap(event, mmap.PAGESIZE + _RING)
        os.close(event)  # the map has a descriptor of its own

    def take(self) -> bytes:
        """Whole records."""
        memory, first = self._memory, mmap.PAGESIZE
        head, tail = struct.unpack_from("QQ", memory, _HEAD)
        start = first + tail % _RING
        end = start + head - tail
        taken = memory[start:end] + memory[first : max(end - _RING, first)]
        memory[_HEAD + 8 : _HEAD + 16] = struct.pack("Q", head)
        return taken

    def close(self) -> bytes:
        rest = self.take()
        self._memory.close()
        return rest


class Sampler:
    def __init__(self) -> None:
        self._symbols = Symbols()

    def start(self) -> Message:
        self._symbols.check()
        faults = open_events(SOFTWARE, _PAGE_FAULTS, _FAULTS_A_SAMPLE, _ADDRESS, _NOT_IN_KERNEL)
        fields = _ADDRESS | _PROCESS | _STACK | _USER_REGISTERS
        flags = _WITH_NAMES | _WITH_FORKS | _NO_USER_STACK
        timers = open_events(SOFTWARE, _CPU_CLOCK, PERIOD, fields, flags, _RCX)
        self._rings = [Ring(event) for event in (*timers, *faults)]
        self._tally, self._held = Tally(), bytearray()
        self._ending = threading.Event()
        self._emptier = threading.Thread(target=self._keep_emptying, daemon=True)
        self._emptier.start()
        return {}

    def stop(self) -> Message:
        self._ending.set()
        self._emptier.join()
        for ring in self._rings:
            self._held += ring.close()
        self._tally.read(bytes(self._held))
        packed = zlib.compress(self._tally.fold(self._symbols).encode(), 1)
        return {"stacks": base64.b64encode(packed).decode(), "period": PERIOD / 1e9}

    def _keep_emptying(self) -> None:
        while not self._ending.wait(_EMPTYING_SECONDS):
            for ring in self._rings:
                self._held += ring.take()
            if len(self._held) > _HELD_BYTES:
                self._tally.read(bytes(self._held))
                self._held.clear()
