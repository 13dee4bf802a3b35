"""What builds have put in the cache. Whatever else lies there is not ours."""

import re
from pathlib import Path

from twinbench import paths
from twinbench.build.cache import is_being_built, work_folder

_DIGEST = "[0-9a-f]{16}"
# How each shelf's folders are named, and a file that they all have.
_SHELVES = {
    "images": (f".+-{_DIGEST}", "manifest.json"),
    "kernels": (_DIGEST, "bzImage"),
    "own-images": (f"{_DIGEST}(-{_DIGEST})*", "disk.qcow2"),
    "containers": (_DIGEST, "disk.img"),
    "microcode": (_DIGEST, "early.cpio"),
    "machines": (f"machine-{_DIGEST}", "disk.qcow2"),
    "appliances": (f".+-{_DIGEST}", "SHA256SUMS"),
}


def list_built() -> list[Path]:
    """Appliances are left out: they are built for the operator, and not for runs."""
    return [
        each for each in _list_targets() if _is_folder(each) and each.parent.name != "appliances"
    ]


def list_abandoned() -> list[Path]:
    """The targets of builds that were killed, and so left their work folders."""
    return [target for target in _list_targets() if _is_folder(work_folder(target))]


def _list_targets() -> list[Path]:
    targets: set[Path] = set()
    for name, (pattern, sign) in _SHELVES.items():
        shelf = paths.cache() / name
        found = [lock.with_name(lock.stem[1:]) for lock in shelf.glob(".*.lock")]
        found += [file.parent for file in shelf.glob(f"*/{sign}")]  # copied from another cache
        targets.update(target for target in found if re.fullmatch(pattern, target.name))
    return sorted(target for target in targets if not is_being_built(target))


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
