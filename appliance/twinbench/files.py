"""Reading only the start of a file, and replacing one so that a crash leaves the old or the new."""

import contextlib
import errno
import os
import stat
from collections.abc import Iterator
from pathlib import Path


def write_durably(path: Path, text: str, private: bool = False) -> None:
    """A stream cannot be replaced, so it is added to."""
    if is_stream(path):
        with path.open("a", encoding="utf-8") as stream:
            stream.write(text)
        return
    with replacing(path, private) as unfinished:
        unfinished.write_text(text, encoding="utf-8")


def is_stream(path: Path) -> bool:
    """A device, a pipe, or an open descriptor such as /dev/stdout, even if that leads to a file."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            return True
    except FileNotFoundError:
        return False
    folder = path.parent.resolve()
    return path.is_symlink() and (
        folder.is_relative_to("/proc") or is_stream(folder / path.readlink())
    )


@contextlib.contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """An empty file to fill, which then takes the place of `path` or of the file that it links to.

    It gets that file's owner, and its mode unless it is `private`.
    """
    real = Path(os.path.realpath(path))
    unfinished = real.with_name(f".twinbench-{os.urandom(4).hex()}")
    try:
        old = real.stat() if os.path.lexists(real) else None
        if old and not os.access(real, os.W_OK):  # a rename would not ask
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        unfinished.touch(0o600 if private or old else 0o666, exist_ok=False)
        try:
            yield unfinished
            _flush(unfinished)
            if old:
                _pass_on(old, unfinished, private)
            unfinished.replace(real)
        finally:
            unfinished.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    with contextlib.suppress(PermissionError):  # a folder that can be written to but not read
        _flush(real.parent)


def _pass_on(old: os.stat_result, new: Path, private: bool) -> None:
    """Only root may give a file away, and FAT has no modes."""
    for owner in ((-1, old.st_gid), (old.st_uid, -1)):
        with contextlib.suppress(OSError):
            os.chown(new, *owner)
    if not private:
        with contextlib.suppress(PermissionError):
            new.chmod(stat.S_IMODE(old.st_mode))


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def read_start(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)
