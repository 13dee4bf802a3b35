"""The empty disk that storage trials work on."""

from __future__ import annotations

from pathlib import Path

from .commands import must_run
from .frames import Message
from .system import RequestError, read_text

# Every table is written now, or the kernel would zero them in the background during trials.
_FORMAT = "mke2fs -q -t ext4 -m 0 -N 32768 -J size=64 -E nodiscard,lazy_itable_init=0"


def mount_disk(size: int, folder: str, emulated: bool) -> Message:
    """It is the last of its kind to have that size and no partition."""
    disks = [
        disk
        for disk in sorted(Path("/sys/block").glob("sd?" if emulated else "*vd?"))
        if int(read_text(disk / "size")) * 512 == size and not (disk / f"{disk.name}1").exists()
    ]
    if not disks:
        raise RequestError("its disk for storage trials did not appear")
    Path(folder).mkdir(parents=True, exist_ok=True)
    command = f'{_FORMAT} "$DEVICE" && exec mount -o noatime "$DEVICE" "$FOLDER"'
    must_run(command, 300, DEVICE=f"/dev/{disks[-1].name}", FOLDER=folder)
    return {}
