"""The end of what a guest has printed."""

import re

from twinbench.text import printable

_KEPT = 64 << 10
_FATAL = re.compile(rb"Kernel panic - not syncing|\(XEN\) Panic on CPU|Hardware Dom0 crashed")


class Console:
    def __init__(self) -> None:
        self._tail = b""
        self.panicked = False

    def add(self, data: bytes) -> None:
        self.panicked = self.panicked or bool(_FATAL.search(self._tail[-64:] + data))
        self._tail = (self._tail + data)[-_KEPT:]

    def text(self) -> str:
        return printable(self._tail.decode(errors="replace"))
