"""A file as a block device that bypasses the page cache, for which Xen's driver has no setting."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from twinbench.errors import RefusedError
from twinbench.process import run_program


@contextlib.contextmanager
def direct_device(path: str) -> Iterator[str]:
    """The kernel removes it once both this process and the guest have let go, even by a kill."""
    device = run_program(["losetup", "--find", "--show", "--direct-io=on", path]).strip()
    with contextlib.ExitStack() as stack:
        try:
            stack.callback(os.close, os.open(device, os.O_RDONLY))
            direct = run_program(["losetup", "--noheadings", "--output", "DIO", device]).strip()
        finally:
            run_program(["losetup", "--detach", device])
        if direct != "1":
            raise RefusedError(
                f"The file system of {Path(path).parent} cannot bypass dom0's page cache.",
                "Mount ext4 or XFS there, on a disk with sectors of 512 bytes.",
            )
        yield device
