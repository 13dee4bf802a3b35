"""The end of what a guest has printed."""

import re

from twinbench.text import last_lines, printable

_KEPT = 64 << 10
_FATAL = re.compile(rb"Kernel panic - not syncing|\(XEN\) Panic on CPU|Hardware Dom0 crashed")
_STARVED = re.compile(rb"Out of memory(: Kill| and no killable)|is deadlocked on memory")

# Stack traces and registers, which would push a panic's cause out of its last lines.
_TRACE = re.compile(
    r"\+0x[0-9a-f]+/0x|</?(TASK|IRQ)>|Call Trace:|\bCode: |\b([A-Z]{2,3}|[A-Z]+\d+): +[0-9a-f]{4}"
)


class Console:
    def __init__(self) -> None:
        self._tail = b""
        self.panicked = self.out_of_memory = False

    def add(self, data: bytes) -> None:
        self.panicked = self.panicked or bool(_FATAL.search(self._tail[-64:] + data))
        self.out_of_memory |= bool(_STARVED.search(self._tail[-64:] + data))
        self._tail = (self._tail + data)[-_KEPT:]

    def text(self) -> str:
        return printable(self._tail.decode(errors="replace"))

    def summary(self) -> str:
        lines = (line for line in self.text().splitlines() if not _TRACE.search(line))
        return last_lines("\n".join(lines), 20) or "    (it printed nothing)"
