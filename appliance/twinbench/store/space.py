"""Room for a run's last words, on a disk that may fill while nobody watches."""

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path

from twinbench.errors import StoreError
from twinbench.store.ownership import private_file

_RESERVE = 1 << 20
_NO_ROOM = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))


def is_nearly_full(folder: Path) -> bool:
    disk = os.statvfs(folder)
    free = disk.f_bfree if os.geteuid() == 0 else disk.f_bavail
    return disk.f_blocks > 0 and free * disk.f_frsize < _RESERVE


def refuse_full_disk(run_file: Path) -> None:
    if is_nearly_full(run_file.parent):
        raise _disk_full(run_file)


def _disk_full(run_file: Path) -> StoreError:
    return StoreError(
        f"The disk that holds {run_file.parent} is full.",
        "Free some space there. Completed rounds are kept, and `twinbench resume` continues a run.",
    )


@contextlib.contextmanager
def space_in_reserve(run_file: Path) -> Iterator[None]:
    """Given back on the way out, so that the run's end can be stored even then."""
    from twinbench.process import ProgramError  # too slow an import for `twinbench runs`

    path = private_file(run_file, ".reserve")
    try:
        with path.open("wb") as file:
            file.write(os.urandom(_RESERVE))  # a compressing file system would keep no zeros
        yield
    except (OSError, ProgramError, StoreError) as error:
        if is_nearly_full(run_file.parent) or any(words in str(error) for words in _NO_ROOM):
            raise _disk_full(run_file) from error
        raise
    finally:
        path.unlink(missing_ok=True)
