"""The bytes of the files to import, of which little is in memory at a time."""

import gzip
import hashlib
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from twinbench.decoding import decode
from twinbench.errors import InputError
from twinbench.importing.measurements import tidy

STANDARD_INPUT = "-"
MAX_MEBIBYTES = 128  # of all files together, unpacked
MAX_WHOLE_MEBIBYTES = 16  # of a file that cannot be read piece by piece
MAX_LINE = 1 << 20

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_GZIP = b"\x1f\x8b"
_SAVE_AS_CSV = "Save the sheet as CSV, or unpack the archive."
_NOT_TEXT = {
    b"SQLite format 3": ("a database", "A run's file needs no import: `twinbench report FILE`."),
    b"PK\x03\x04": ("a workbook or an archive", _SAVE_AS_CSV),
    b"\xd0\xcf\x11\xe0": ("a workbook", _SAVE_AS_CSV),
}


@dataclass(frozen=True)
class Input:
    """One file's stretch of the copy that all share. A pipe can be read only once."""

    name: str  # for messages
    path: Path
    line_count: int
    _copy: IO[bytes]
    _start: int
    _size: int

    def head(self) -> str:
        """Enough to tell its format by."""
        return decode(self._read(0, MAX_LINE))

    def text(self) -> str:
        if self._size > MAX_WHOLE_MEBIBYTES << 20:
            raise InputError(
                f"{self.name}: a tool's file, or a CSV in UTF-16, takes at most "
                f"{MAX_WHOLE_MEBIBYTES} MiB.",
                "Keep fewer benchmarks or repetitions in each file; save a CSV as UTF-8.",
            )
        return decode(self._read(0, self._size))

    def lines(self) -> Iterator[str]:
        """Each with its end."""
        found = (match[0] for piece in self._pieces() for match in _LINE.finditer(piece))
        for number, line in enumerate(found, 1):
            if len(line) > MAX_LINE:
                raise InputError(
                    f"{self.name}: line {number} is longer than {MAX_LINE >> 20} MiB.",
                    "Give each row a line of its own, and remove what is not a trial.",
                )
            yield line

    def _pieces(self) -> Iterator[str]:
        """Cut at the ends of lines. In UTF-16 such a byte may be half of any character."""
        if self._size <= MAX_LINE or b"\0" in self._read(0, 1024):
            yield self.text()
            return
        at = 0
        while piece := self._read(at, 4 * MAX_LINE + 4):  # a character has up to four bytes
            if at + len(piece) < self._size:
                piece = piece[: piece.rfind(b"\n") + 1 or piece.rfind(b"\r") + 1 or None]
            at += len(piece)
            yield decode(piece)

    def _read(self, at: int, size: int) -> bytes:
        self._copy.seek(self._start + at)
        return self._copy.read(min(size, self._size - at))


@contextmanager
def open_inputs(files: Sequence[str]) -> Iterator[list[Input]]:
    with SpooledTemporaryFile(1 << 20) as copy:
        inputs: dict[bytes, Input] = {}
        for file in files:
            digest, found = _take_in(file, copy)
            if digest in inputs:
                hint = "Give each boot's file once: a copy would count as one more round."
                raise InputError(f"{found.name} holds the same as {inputs[digest].name}.", hint)
            inputs[digest] = found
        yield list(inputs.values())


def _take_in(file: str, copy: IO[bytes]) -> tuple[bytes, Input]:
    name = "standard input" if file == STANDARD_INPUT else tidy(file)
    start, digest, feeds, returns = copy.tell(), hashlib.sha256(), 0, 0
    for block in _read_blocks(file, name):
        for sign, (kind, hint) in _NOT_TEXT.items():
            if copy.tell() == start and block.startswith(sign):
                raise InputError(f"{name} is {kind}.", hint)
        if copy.tell() + len(block) > MAX_MEBIBYTES << 20:
            hint = "Split it by workload, or leave out secondary metrics."
            raise InputError(f"{name}: an import takes at most {MAX_MEBIBYTES} MiB.", hint)
        try:
            copy.write(block)
            copy.flush()
        except OSError as error:
            hint = "Point TMPDIR at a folder with room for it."
            raise InputError(f"Cannot make a copy of {name}: {error.strerror}.", hint) from error
        digest.update(block)
        feeds, returns = feeds + block.count(b"\n"), returns + block.count(b"\r")
    size = copy.tell() - start
    return digest.digest(), Input(name, Path(file), max(feeds, returns), copy, start, size)


def _read_blocks(file: str, name: str) -> Iterator[bytes]:
    try:
        with ExitStack() as stack:
            source = sys.stdin.fileno() if file == STANDARD_INPUT else file
            raw = stack.enter_context(open(source, "rb", closefd=file != STANDARD_INPUT))
            is_packed = raw.peek(len(_GZIP)).startswith(_GZIP)
            stream = stack.enter_context(gzip.open(raw)) if is_packed else raw
            while block := stream.read(1 << 20):
                yield block
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"Cannot unpack {name}: {error}.", "Copy or save it again.") from error
    except OSError as error:
        hint = "Name the files themselves, such as: twinbench import off/*.json on/*.json"
        raise InputError(f"Cannot read {name}: {error.strerror}.", hint) from error
