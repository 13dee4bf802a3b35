"""Pasted listings of the vulnerability files: grep, cat, tail, more, lscpu and Phoronix."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from twinbench.errors import InputError
from twinbench.mitigations.exposure import KNOWN_FILES
from twinbench.mitigations.pasted import clean_lines, join_wrapped
from twinbench.mitigations.phoronix import in_kernels_words, split_notes

_FOLDER = "/sys/devices/system/cpu/vulnerabilities"
_HOW = f"Give the output of `grep . {_FOLDER}/*` or of `lscpu`."
_LONGEST_LINE = 1000

_PATH = r"(?P<folder>\S*/)?(?P<name>[a-z][a-z0-9_]*+)"
_SYSFS_LINE = re.compile(
    rf"\s*+{_PATH}(?P<gap>\s*+:(?:1:)?\s*+|\s++)(?P<text>[A-Z].*|vulnerable ?)"
)
# lscpu translates the word for "vulnerability", which Korean puts last, but not the file's name.
_LSCPU_LINE = re.compile(
    r"(?P<before>\s*+(?:[^\s:]++ )?)\W?(?P<name>[A-Z][a-z0-9]*+(?: [a-z0-9]++)*)"
    r"(?P<after>[^ -~]?(?: [^ -~]++)?) ?:\s*+(?P<text>\S.*)"
)
_HEADING = re.compile(rf"(?P<arrow>==> )?{_PATH}(?: <==|:)?")
_COMMAND = re.compile(r"(?:^|[\s$#%>/'\"])(?:cat|head|tail|more|less|grep)\s(?P<words>[^|#]*)")
_HOST_PREFIX = re.compile(r"^[\w.-]+: (?=/sys/\S+:[A-Z])")  # from pdsh or clush
_FAILURE = re.compile(r"(?:cat|head|tail|more|grep): ")
_STATUS = re.compile(
    r"(?:KVM: )?(?:Not affected|Mitigation|Vulnerable|Unknown|Processor vulnerable)\b"
)
# Other programs say "Unknown" too, but the kernel goes on to say why.
_UNMISTAKABLE = re.compile(r"(?:KVM: )?(?:Not affected$|Mitigation:|Vulnerable\b|Unknown(?::| \())")


class _Entry(NamedTuple):
    """A line that may be a file's. `form` is what it shares with the rest of its listing."""

    form: tuple[object, ...]
    name: str
    text: str
    is_labelled: bool  # as a vulnerability, by its folder or by lscpu

    @property
    def is_sure(self) -> bool:
        return bool(_STATUS.match(self.text)) and (self.is_labelled or self.name in KNOWN_FILES)


def read_listing(text: str) -> dict[str, str]:
    """Each sysfs file's name and line. Prompts and other output around them are passed over."""
    lines = [line for line in split_notes(clean_lines(text)) if len(line) <= _LONGEST_LINE]
    lines = [_HOST_PREFIX.sub("", line) for line in lines]
    named = map(_named_entry, join_wrapped(lines, _is_entry))
    found: dict[str, str] = {}
    for entry in (*_believed(named), *_believed(_headed_entries(lines))):
        if not _alike(found.setdefault(entry.name, entry.text), entry.text):
            raise InputError(
                f"The listing gives {entry.name} twice: '{found[entry.name]}' and '{entry.text}'.",
                "Give the listing of one boot of one host at a time.",
            )
    if not found:
        raise _why_empty(lines)
    return found


def _believed(entries: Iterable[_Entry | None]) -> Iterator[_Entry]:
    """Kernels gain files and wordings. A new one counts among sure lines of the same form."""
    for _, group in groupby(entries, key=lambda entry: entry and entry.form):
        block = list(filter(None, group))
        in_listing = any(entry.is_sure for entry in block)
        for entry in block:
            is_likely = entry.name in KNOWN_FILES or _UNMISTAKABLE.match(entry.text)
            is_from_grep = entry.is_labelled and entry.form[-1] == ":"
            if is_from_grep or (in_listing and (entry.is_labelled or is_likely)):
                yield entry


def _is_entry(line: str) -> bool:
    """Also when a line is cut within its first word of status."""
    entry = _named_entry(line)
    return entry is not None and (entry.is_labelled or entry.name in KNOWN_FILES)


def _named_entry(line: str) -> _Entry | None:
    if found := _SYSFS_LINE.fullmatch(line):
        text = in_kernels_words(" ".join(found["text"].split()))
        form = (found["folder"], re.sub(r"\s+", " ", found["gap"]))
        return _Entry(form, found["name"], text, _in_folder(found))
    if found := _LSCPU_LINE.fullmatch(line):
        text = re.sub(r"^Mitigation;", "Mitigation:", " ".join(found["text"].split()))
        name = found["name"].lower().replace(" ", "_")
        is_labelled = found["before"].strip() == "Vulnerability"
        return _Entry((found["before"], found["after"]), name, text, is_labelled)
    return None


def _headed_entries(lines: list[str]) -> Iterator[_Entry | None]:
    """Texts on lines of their own, below a heading of tail or more, or below a cat command."""
    above = ""
    for is_output, group in groupby(map(str.strip, lines), key=_is_bare_output):
        rows = list(group)
        if not is_output:
            above = rows[-1]
            if len(rows) > 1:
                yield None
            continue
        heading = _HEADING.fullmatch(above)
        files = [heading] if heading else _files_of_command(above)
        if len(files) != len(rows):  # as after `cat *`, where any pairing would be a guess
            yield None
            continue
        for file, text in zip(files, rows, strict=True):
            if file and _STATUS.match(text):
                form = (file["folder"], file["arrow"], bool(heading))
                yield _Entry(form, file["name"], text, _in_folder(file))


def _is_bare_output(line: str) -> bool:
    return bool(_STATUS.match(line) or _FAILURE.match(line))


def _files_of_command(line: str) -> list[re.Match[str] | None]:
    """The files that a command prints in turn, and None for one that cannot be ours."""
    paths = []
    for command in re.split(r";|&&", line):
        found = _COMMAND.search(command)
        for word in re.findall(r"[^\s'\"<]+", found["words"]) if found else ():
            if re.search(r"[*?[]", word):
                return []
            if braces := re.fullmatch(r"([^{]*)\{([^}]*)\}", word):
                paths += [braces[1] + ending for ending in braces[2].split(",")]
            elif not re.fullmatch(r"[-+].*|[\d.^]+|2>.*", word):  # an option, or grep's pattern
                paths.append(word)
    return [_HEADING.fullmatch(path) for path in paths]


def _in_folder(found: re.Match[str]) -> bool:
    return (found["folder"] or "").rstrip("/").endswith("cpu/vulnerabilities")


def _alike(first: str, second: str) -> bool:
    """lscpu, Phoronix and sysfs differ in punctuation, and one paste may hold them all."""
    return re.sub(r"\W", "", first) == re.sub(r"\W", "", second)


def _why_empty(lines: list[str]) -> InputError:
    if any(_UNMISTAKABLE.match(line.strip()) for line in lines):
        return InputError(
            "The listing does not say which vulnerability each line is about.",
            f"`cat` leaves the files' names out. {_HOW}",
        )
    for line in lines:
        # The folder came with these three files. Any other may be missing from it.
        whole = rf"{_FOLDER}(?:/\*?|/meltdown|/spectre_v[12])?"
        if re.search(rf"{whole}['\u2019]?(?: for reading)?: No such file or directory", line):
            return InputError(
                "The listing holds no data: that kernel has no vulnerabilities folder.",
                "Linux has it from 4.15. An older kernel's state cannot be read from sysfs.",
            )
        if failure := re.match(r"\s*+[\w-]++: .*/vulnerabilities.*", line):
            return InputError(f"The listing holds only an error: {failure[0].strip()}", _HOW)
    return InputError("The listing names no CPU vulnerability.", _HOW)
