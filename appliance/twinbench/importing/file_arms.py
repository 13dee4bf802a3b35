"""Which arm a file belongs to, and which of that arm's boots it is, by its name and folders."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from twinbench.errors import InputError
from twinbench.importing.measurements import fit_name, list_some
from twinbench.plan.units import quoted

_NUMBER = re.compile(r"(?<=.)[-_ ][0-9]+$")
_BOOT = re.compile(
    r"(^|[-_ ])((run|boot|round)[-_ ]?)?[0-9]+$"
    r"|(^|[-_ ])20[0-9]{2}-?[01][0-9]-?[0-3][0-9]([-_ T][-_:.0-9]+Z?)?$",
    re.IGNORECASE,
)
_ATTACHED = re.compile(r"(?<=[^\W\d]{2})\.?[0-9]+$")  # old1, old.1
_REVISION = re.compile(r"[0-9]\.[0-9]+-[0-9]+$")  # 6.1.0-25


class BootFile(NamedTuple):
    arm: str
    number: int


def find_boots(
    paths: Sequence[Path],
    workloads: Sequence[Collection[Hashable]],
    warnings: list[str],
    several_rounds: bool = False,
) -> list[BootFile]:
    """One for each file. Names tell arms apart if they put some workload in two of them.

    Files that hold `several_rounds` are less likely to be numbered boots than numbered arms.
    """
    stems = [_stem(path) for path in paths]
    names = _without_boots(stems, several_rounds)
    folders = [path.absolute().parent.resolve().parts[:0:-1] for path in paths]
    levels = [
        [parts[up] if up < len(parts) else "" for parts in folders]
        for up in range(max(map(len, folders)))
    ]
    plain = [_NUMBER.sub("", stem) for stem in stems]

    # A boot may have left several files, each with other workloads: off/gzip-1 and off/xz-1.
    is_split = not _tells_apart(names, workloads, blank=True)

    def candidates() -> Iterator[list[str]]:
        yield names
        for up, level in enumerate(levels):
            # A folder that holds one workload twice is no single boot: debian-11/, debian-12/.
            held = [
                (parts[up:], name if is_split else "", each)
                for parts, name, own in zip(folders, names, workloads, strict=True)
                for each in own
            ]
            stripped = [_BOOT.sub("", name) for name in level]
            yield level if len(set(held)) < len(held) and any(stripped) else stripped
        yield from levels  # kernel-5/ and kernel-6/

    arms = next((each for each in candidates() if _tells_apart(each, workloads)), plain)
    if arms is names and levels:
        warnings += _doubt(names, [_BOOT.sub("", name) for name in levels[0]])
    seen: Counter[tuple[str, str]] = Counter()
    boots = []
    for arm, name in zip(arms, names, strict=True):
        seen[series := (arm, name if is_split else "")] += 1
        boots.append(BootFile(fit_name(arm), seen[series]))
    return boots


def refuse_own_arms(file: str, arms: Iterable[str | None]) -> None:
    if len(found := dict.fromkeys(arms)) > 1:
        problem = f"{file} has arms of its own: {list_some(map(quoted, found))}."
        raise InputError(problem, "Import it without --by-file.")


def _without_boots(stems: list[str], several_rounds: bool) -> list[str]:
    """An ending that all arms share numbers their boots. Any other may be part of a name."""
    names = [_BOOT.sub("", stem) for stem in stems]
    endings = _group_endings(stems, names)
    if names == stems:
        names = [_ATTACHED.sub("", stem) for stem in stems]
        endings = _group_endings(stems, names)
        numbers = {each.lstrip(".0") for each in endings[names[0]]}
        counts = "1" in numbers and len(numbers) >= (2 if len(endings) > 1 else 3)
        return names if counts and _are_alike(endings) else stems
    if _are_alike(endings) or len(endings) == len(set(stems)):
        return names
    only_bare = any(each == {""} for each in endings.values())  # baseline, patch-1, patch-2
    is_dated = any(len(ending) > 6 for each in endings.values() for ending in each)
    are_names = several_rounds or only_bare or any(map(_REVISION.search, stems))
    return names if is_dated or (_count_up(endings) and not are_names) else stems


def _group_endings(stems: Sequence[str], names: Sequence[str]) -> dict[str, set[str]]:
    endings: dict[str, set[str]] = defaultdict(set)
    for stem, name in zip(stems, names, strict=True):
        endings[name].add(stem[len(name) :])
    return endings


def _are_alike(endings: dict[str, set[str]]) -> bool:
    """An arm may lack a boot or two."""
    every = set().union(*endings.values())
    return all(2 * len(each) > len(every) for each in endings.values())


def _count_up(endings: dict[str, set[str]]) -> bool:
    """Through all arms, as off-1, on-2 and off-3 do, and debian-11 and debian-12 do not."""
    numbers = [int(x) for each in endings.values() for x in re.findall("[0-9]+", " ".join(each))]
    return max(numbers, default=0) <= 2 * len(numbers)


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
