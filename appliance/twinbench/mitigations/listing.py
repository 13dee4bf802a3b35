"""Pasted listings of the vulnerability files: grep, tail, more, shell loops and lscpu."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from twinbench.errors import InputError
from twinbench.text import printable

_NAME = r"(?P<name>[a-z][a-z0-9_]*)"
_TITLE = r"(?P<name>[A-Z][a-z0-9 ]*)"  # lscpu's spelling of a file name
_STATUS = r"(?P<text>(?:KVM: )?(?:Not affected|Mitigation|Vulnerable|Unknown|Processor vuln).*)"

# Without the folder or lscpu's prefix, only a familiar text tells an entry from other output.
_SYSFS_LINES = (
    re.compile(rf"\S*vulnerabilities/+{_NAME}(?:\s*:(?:1:)?\s*|\s+)(?P<text>[A-Z].*)"),
    re.compile(rf"(?:\./)?{_NAME}(?:\s*:(?:1:)?\s*|\s+){_STATUS}"),
)
_LSCPU_LINES = (
    re.compile(rf"\s*Vulnerability {_TITLE}:\s+(?P<text>\S.*)"),
    re.compile(rf"\s*{_TITLE}:\s+{_STATUS}"),
)
_FILE_HEADING = re.compile(rf"(?:==> )?(?:\S*/)?{_NAME}(?: <==|:)?")
_JSON_FIELD = re.compile(r'\{\s*"field":\s*"([^"]*)",\s*"data":\s*"([^"]*)"')


def read_listing(text: str) -> dict[str, str]:
    """Each sysfs file's name and line. Prompts and other output around them are passed over."""
    lines = _clean_lines(text)
    found: dict[str, str] = {}
    for name, line in (*_lscpu_entries(lines), *_sysfs_entries(lines), *_headed_entries(lines)):
        if not _alike(found.setdefault(name, line), line):
            raise InputError(
                f"The listing gives {name} twice: '{found[name]}' and '{line}'.",
                "Give the listing of one boot of one host at a time.",
            )
    if found:
        return found
    if "No such file or directory" in text:
        raise InputError(
            "The listing holds no data: that kernel has no vulnerabilities folder.",
            "Linux has it from 4.15. An older kernel's state cannot be read from sysfs.",
        )
    raise InputError(
        "The listing names no CPU vulnerability.",
        "Give the output of `grep . /sys/devices/system/cpu/vulnerabilities/*` or of `lscpu`.",
    )


def _clean_lines(text: str) -> list[str]:
    if fields := _JSON_FIELD.findall(text):
        text = "\n".join(f"{field} {data}" for field, data in fields)
    text = text.replace("\ufeff", "").replace("\xa0", " ")
    return [re.sub(r"^(?:> ?)+", "", printable(line)) for line in text.splitlines()]


def _alike(first: str, second: str) -> bool:
    """lscpu and sysfs differ in punctuation, and one paste may hold both."""
    return re.sub(r"\W", "", first) == re.sub(r"\W", "", second)


def _match(patterns: tuple[re.Pattern[str], ...], line: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(line) for pattern in patterns)), None)


def _sysfs_entries(lines: list[str]) -> Iterator[tuple[str, str]]:
    for line in lines:
        if entry := _match(_SYSFS_LINES, line.strip()):
            yield entry["name"], entry["text"]


def _headed_entries(lines: list[str]) -> Iterator[tuple[str, str]]:
    """A file's name on one line and its text on the next, as tail, head and more print them."""
    filled = [line.strip() for line in lines if line.strip(": \t")]
    for first, second in pairwise(filled):
        if (heading := _FILE_HEADING.fullmatch(first)) and re.fullmatch(_STATUS, second):
            yield heading["name"], second


def _lscpu_entries(lines: list[str]) -> Iterator[tuple[str, str]]:
    entries = [
        (entry, [line, *_continuations(lines[index + 1 :], entry.start("text"))])
        for index, line in enumerate(lines)
        if (entry := _match(_LSCPU_LINES, line))
    ]
    width = max((len(row) for _, rows in entries for row in rows), default=0)
    for entry, rows in entries:
        # lscpu cuts at the terminal's edge, even in mid-word. A row that stops short of the
        # edge ended in a space, which the paste lost.
        text = "".join(row.ljust(width)[entry.start("text") :] for row in rows)
        text = re.sub(r"^Mitigation;", "Mitigation:", " ".join(text.split()))
        yield entry["name"].strip().lower().replace(" ", "_"), text


def _continuations(lines: list[str], column: int) -> Iterator[str]:
    return takewhile(lambda line: line[:column].isspace() and bool(line.strip()), lines)
