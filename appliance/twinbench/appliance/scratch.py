"""The one disk of the host's that the operator may give up for storage trials."""

import hashlib
import os
import shutil
import uuid
from pathlib import Path

from twinbench.appliance.disks import Disk, list_disks
from twinbench.errors import InputError, RefusedError
from twinbench.files import write_durably
from twinbench.host.appliance import BUILT_IN, POOL, STATE, THIS_BOOT, at, scratch_in_use
from twinbench.process import run_program
from twinbench.store.catalog import live_run_files

_LEAST_BYTES = 2 << 30


def offer_disks() -> list[Disk]:
    return [disk for disk in list_disks() if disk.writable and disk.size >= _LEAST_BYTES]


def find_disk(name: str) -> Disk:
    """By a path, a link such as those in /dev/disk/by-id, or a serial number."""
    offered = offer_disks()
    path = os.path.realpath(Path("/dev") / name)
    found = [disk for disk in offered if name and (disk.path == path or disk.serial == name)]
    if len(found) != 1:
        choices = "; ".join(disk.describe() for disk in offered) or "none"
        raise InputError(
            f"'{name}' does not name one whole, writable disk other than the boot stick.",
            f"This host has: {choices}.",
        )
    return found[0]


def erase_as_ordered(name: str) -> None:
    """For user-data, which travels: it must name one disk in all the world, and erases it once."""
    spent = at(STATE, f"erased-{hashlib.sha256(name.encode()).hexdigest()[:12]}")
    if spent.exists():
        raise RefusedError(
            f"user-data: {name} was erased once already, and is not again unasked.",
            "If this host has it, choose it with `twinbench appliance scratch`.",
        )
    disk = find_disk(name)
    if name != disk.serial and not name.startswith("/dev/disk/by-id/"):
        raise InputError(
            f"user-data: erase_for_scratch '{name}' would be another disk on another host.",
            f"Write its /dev/disk/by-id path or its serial number. It is {disk.describe()}.",
        )
    erase_for_scratch(disk)
    write_durably(spent, name)


def erase_for_scratch(disk: Disk) -> None:
    """Only once the operator has confirmed it. Later boots know the disk by the UUID given here."""
    if live_run_files():
        raise RefusedError("A run is using the guests' disks.", "Wait for it, or stop it.")
    if scratch_in_use():
        run_program(["umount", at(POOL)])
        at(THIS_BOOT, "scratch").unlink()
    identity = str(uuid.uuid4())
    run_program(["wipefs", "--all", "--quiet", disk.path])
    # Tables are written now, or the kernel would zero them during trials.
    options = ["-q", "-F", "-t", "ext4", "-T", "largefile4", "-m", "0", "-E", "lazy_itable_init=0"]
    run_program(["mke2fs", *options, "-L", "tb-scratch", "-U", identity, disk.path])
    write_durably(at(STATE, f"scratch-{identity}"), disk.describe())
    _mount(disk)


def mount_known_scratch() -> None:
    for disk in offer_disks():
        # A disk that has since been partitioned may still show our superblock.
        whole = [] if disk.partitioned else disk.volumes
        if any(at(STATE, f"scratch-{volume.uuid}").exists() for volume in whole):
            _mount(disk)
            return


def _mount(disk: Disk) -> None:
    pool = at(POOL)
    run_program(["mount", "-t", "ext4", "-o", "noatime", disk.path, pool])
    pool.chmod(0o711)
    for built_in in (BUILT_IN / "pool").iterdir():
        (pool / built_in.name).unlink(missing_ok=True)
        shutil.copy(built_in, pool, follow_symlinks=False)
    at(THIS_BOOT, "scratch").write_text(disk.path)
