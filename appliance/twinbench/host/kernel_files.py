"""Reading /proc and /sys, where any file may be absent or refuse to be read."""

import re
from pathlib import Path

ROOT = Path("/")
CPUS = "sys/devices/system/cpu"


def read_text(path: Path) -> str | None:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return None


def read_number(path: Path) -> int | None:
    try:
        return int(read_text(path) or "")
    except ValueError:
        return None


def read_fields(path: Path, separator: str = ":") -> dict[str, str]:
    """A file of `name: value` lines. Where a name repeats, as for each CPU, the first one wins."""
    fields: dict[str, str] = {}
    for line in (read_text(path) or "").splitlines():
        name, found, value = line.partition(separator)
        if found:
            fields.setdefault(name.strip(), value.strip())
    return fields


def read_cpu_list(path: Path) -> frozenset[int]:
    return parse_cpu_list(read_text(path) or "")


def parse_cpu_list(text: str) -> frozenset[int]:
    """The kernel's format, such as `0-3,8`. For none it may write `(null)`."""
    cpus: set[int] = set()
    for first, last in re.findall(r"(\d{1,4})(?:-(\d{1,4}))?", text):
        cpus.update(range(int(first), int(last or first) + 1))
    return frozenset(cpus)


def read_per_cpu(root: Path, name: str) -> dict[int, str]:
    """One file of each CPU's folder, for the CPUs that have it."""
    return {
        int(folder.name.removeprefix("cpu")): text
        for folder in (root / CPUS).glob("cpu[0-9]*")
        if (text := read_text(folder / name))
    }
