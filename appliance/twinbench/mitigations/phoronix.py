"""The Phoronix Test Suite's "Security" note: every file on one line, and reworded."""

import html
import re
from collections.abc import Iterator

from twinbench.mitigations.pasted import goes_on, rejoin

# Spaces are optional throughout, since wrapping may have taken one.
_NAME = r"[a-z][a-z0-9_]*+:"
_JOINT = re.compile(rf"\+ ?(?={_NAME})")
_FIRST = re.compile(rf"(?<![\w/]){_NAME} ?(?:[A-Z]|vulnerable)")
_IN_JSON = re.compile(r'"security"\s*:\s*"([^"]*)"')
# It also drops commas, which cannot be put back.
_KERNELS_WORDS = {
    "Mitigation of ": "Mitigation: ",
    "Clear buffers": "Clear CPU buffers",
    "SSB disabled": "Speculative Store Bypass disabled",
    " plus (?=[A-Z])": " + ",
}


def split_notes(lines: list[str]) -> Iterator[str]:
    """The same lines, with a `name: text` line for each file of a note."""
    for line in _unwrapped(lines):
        stored = _IN_JSON.findall(html.unescape(line))  # in composite.xml
        for note in [each.replace("\\/", "/") for each in stored] or [line]:
            first, *rest = _JOINT.split(note)
            if rest or note.lstrip().startswith("Security"):
                start = _FIRST.search(first)  # after a heading, a system's name or "SELinux"
                yield from filter(None, (start and first[start.start() :], *rest))
            else:
                yield note


def in_kernels_words(text: str) -> str:
    for reworded, original in _KERNELS_WORDS.items():
        text = re.sub(reworded.replace(" ", " ?"), original, text)
    return "Processor vulnerable" if text == "vulnerable" else text


def _unwrapped(lines: list[str]) -> list[str]:
    """A wrapped note goes on until a row has room to spare, or brings a name a second time."""
    widths = [len(line) for line in lines if _JOINT.search(line.lstrip(" +"))]
    if len(widths) < 2:
        return lines
    groups: list[list[str]] = []
    names: set[str] = set()
    edge = max(widths)
    for line in lines:
        own = set(re.findall(rf"\+ ?({_NAME})", line))
        if names and not own & names and goes_on(groups[-1][-1], line[:edge], edge):
            groups[-1].append(line)
            names |= own
        else:
            groups.append([line])
            names = own
    return rejoin(groups, edge)
