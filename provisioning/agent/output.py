"""A command's output, within a limit."""

from __future__ import annotations

import re

from .frames import OUTPUT_LIMIT

MOST_RESCUED = 256
RESCUED_BYTES = 320  # of each line
_HALF = OUTPUT_LIMIT // 2
_LONG_LINE = 4096
_LINE_END = re.compile(rb"[\r\n]")
_PAIR = re.compile(rb"[\r\n][ \t]*([\w\x80-\xff][\w.+\x80-\xff-]{0,63})[ \t]*=([^\r\n]{0,250})")


class Capped:
    """The start and the end of a stream, which is where tools put their headers and results.

    From the middle, the first `problem=` line and each name's last `name=value` line are kept.
    """

    def __init__(self) -> None:
        self._start, self._end = b"", bytearray()
        self._rescued: dict[bytes, bytes] = {}
        self._problem = b""
        self.dropped = 0

    def add(self, data: bytes) -> None:
        self._end += data
        if not self.dropped:
            if len(self._end) <= OUTPUT_LIMIT:
                return
            whole = max(self._end.rfind(end, _HALF - _LONG_LINE, _HALF) for end in b"\r\n") + 1
            self._start = self._take(whole or _HALF) + (b"" if whole else b"...\n")
        if (excess := len(self._end) - _HALF) > 0:
            # Half of a line could read as another name or another number.
            line_end = _LINE_END.search(self._end, excess - 1, excess + _LONG_LINE)
            middle = self._take(line_end.end() if line_end else excess + RESCUED_BYTES)
            if not line_end:
                self._end[:0] = b"..."
            self.dropped += len(middle)
            if b"=" in middle:
                self._rescue(middle)

    def text(self) -> str:
        pairs = (b"%s=%s\n" % pair for pair in self._rescued.items())
        cut = b"".join([b"[output cut]\n", self._problem, *pairs]) if self.dropped else b""
        return (self._start + cut + self._end).decode(errors="replace")

    def _take(self, count: int) -> bytes:
        taken = bytes(self._end[:count])
        del self._end[:count]
        return taken

    def _rescue(self, middle: bytes) -> None:
        for name, value in _PAIR.findall(b"\n" + middle):
            if name == b"problem":
                self._problem = self._problem or b"problem=%s\n" % value
            else:
                self._rescued.pop(name, None)
                self._rescued[name] = value
        for name in list(self._rescued)[:-MOST_RESCUED]:
            del self._rescued[name]
