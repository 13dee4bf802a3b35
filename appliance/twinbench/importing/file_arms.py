"""Which arm a file belongs to, and which of that arm's boots it is, by its name and folders."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from twinbench.importing.measurements import fit_name, list_some

_NUMBER = re.compile(r"(?<=.)[-_ ][0-9]+$")
_BOOT = re.compile(
    r"(^|[-_ ])((run|boot|round)[-_ ]?)?[0-9]+$"
    r"|(^|[-_ ])20[0-9]{2}-?[01][0-9]-?[0-3][0-9]([-_ T][-_:.0-9]+Z?)?$",
    re.IGNORECASE,
)


class Boot(NamedTuple):
    arm: str
    number: int


def find_boots(
    paths: Sequence[Path], workloads: Sequence[Collection[Hashable]], warnings: list[str]
) -> list[Boot]:
    """One for each file. Names tell arms apart if they put some workload in two of them."""
    stems = [_stem(path) for path in paths]
    names = [_BOOT.sub("", stem) for stem in stems]
    folders = [path.absolute().parent.resolve().parts[:0:-1] for path in paths]
    levels = [
        [parts[up] if up < len(parts) else "" for parts in folders]
        for up in range(max(map(len, folders)))
    ]
    plain = [_NUMBER.sub("", stem) for stem in stems]

    def candidates() -> Iterator[list[str]]:
        yield names
        yield from ([_BOOT.sub("", name) for name in level] for level in levels)
        yield from levels  # kernel-5/ and kernel-6/

    arms = next((each for each in candidates() if _tells_apart(each, workloads)), plain)
    if arms is names and levels:
        warnings += _doubt(names, [_BOOT.sub("", name) for name in levels[0]])
    # A boot may have left several files, each with other workloads: off/gzip-1 and off/xz-1.
    is_split = not _tells_apart(names, workloads, blank=True)
    seen: Counter[tuple[str, str]] = Counter()
    boots = []
    for arm, name in zip(arms, names, strict=True):
        seen[series := (arm, name if is_split else "")] += 1
        boots.append(Boot(fit_name(arm), seen[series]))
    return boots


def _stem(path: Path) -> str:
    """linux-6.12 has no extension."""
    return re.sub(r"(?i)(?<=.)(\.(?!gz$)[a-z][a-z0-9]*)?(\.gz)?$", "", path.name, count=1)


def _tells_apart(
    labels: Sequence[str], workloads: Sequence[Collection[Hashable]], blank: bool = False
) -> bool:
    """Unless a label may be `blank`, each has to serve as a name."""
    first: dict[Hashable, str] = {}
    held = zip(labels, workloads, strict=True)
    return (blank or all(labels)) and any(
        first.setdefault(workload, label) != label for label, own in held for workload in own
    )


def _doubt(names: Sequence[str], folders: Sequence[str]) -> Iterator[str]:
    """monday/off.json and off/monday.json look alike."""
    homes: dict[str, dict[str, None]] = defaultdict(dict)
    for name, folder in zip(names, folders, strict=True):
        homes[name][folder] = None
    if several := next((each for each in homes.values() if len(each) > 1), None):
        listed = list_some(map(fit_name, several))
        yield (
            f"The arms are named for the files, and the folders {listed} were taken for boots. "
            "If the folders are the arms, name the files run-1, run-2 and so on."
        )
