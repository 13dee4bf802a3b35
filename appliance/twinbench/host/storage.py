"""Which device a folder lies on, so that storage results can say what they measured."""

import json
from pathlib import Path

from twinbench.process import ProgramError, run_program


def nearest_existing(folder: Path) -> Path:
    """A folder that is not made yet will lie on this one's device."""
    return next(each for each in (folder, *folder.parents) if each.exists())


def describe_storage(folder: Path) -> str | None:
    existing = nearest_existing(folder)
    try:
        found = run_program(
            ["findmnt", "--json", "-o", "SOURCE,FSTYPE", "--nofsroot", "-T", existing]
        )
    except ProgramError:
        return None
    mount = json.loads(found)["filesystems"][-1]  # the last covers the others
    return f"{mount['fstype']} on {mount['source']}{_name_disks(mount['source'])}"


def _name_disks(device: str) -> str:
    """Those beneath any partition, RAID or encryption."""
    try:
        found = run_program(["lsblk", "--json", "--list", "--inverse", "-o", "MODEL,TRAN", device])
    except ProgramError:
        return ""
    words = (" ".join(filter(None, each.values())) for each in json.loads(found)["blockdevices"])
    names = ", ".join(dict.fromkeys(filter(None, map(str.strip, words))))
    return f" ({names})" if names else ""
