"""The files beside a run that only its runner needs. As a program, removes a killed runner's."""

import contextlib
import fcntl
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from twinbench.store.ownership import is_owned, private_file

SUFFIXES = (".sock", ".work", ".reserve")


@contextlib.contextmanager
def changing_hands(run_file: Path) -> Iterator[None]:
    """Keeps a new runner from moving in while the last one's files are being removed."""
    folder = os.open(private_file(run_file, "").parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def remove_leftovers(run_file: Path, paths: list[Path] | None = None) -> None:
    """Does nothing to a run that has an owner."""
    with changing_hands(run_file):
        if is_owned(run_file):
            return
        for path in paths or [private_file(run_file, suffix) for suffix in SUFFIXES]:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


if __name__ == "__main__":
    remove_leftovers(Path(sys.argv[1]))
