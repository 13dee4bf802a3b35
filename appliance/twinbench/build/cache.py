"""Folders in the cache that are either complete or absent, named by the digest of their inputs."""

import contextlib
import fcntl
import hashlib
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from twinbench.errors import BuildError
from twinbench.progress import Progress, Update


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_inputs(*inputs: str | Path) -> str:
    """Of strings, and of the names and contents of files and folders, wherever they lie."""
    digest = hashlib.sha256()
    for item in inputs:
        parts = [item] if isinstance(item, str) else _describe(item)
        digest.update("".join(f"{part}\0" for part in parts).encode())
    return digest.hexdigest()


def files_in(folder: Path) -> list[Path]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in files if "__pycache__" not in path.parts)


def _describe(path: Path) -> Iterable[str]:
    if path.is_file():
        return [digest_file(path)]
    return (f"{file.relative_to(path)} {digest_file(file)}" for file in files_in(path))


def build_once(
    target: Path, build: Callable[[Path, Path], None], progress: Progress, refresh: bool = False
) -> None:
    """Unless `target` exists, call `build(work, output)` and rename `output` into its place."""
    if target.is_dir() and not refresh:
        return
    work = work_folder(target)
    try:
        with _lock(target, progress):
            if target.is_dir() and not refresh:
                return
            shutil.rmtree(work, ignore_errors=True)  # left by a build that was killed
            try:
                (work / "finished").mkdir(parents=True)
                build(work, work / "finished")
                if target.is_dir():
                    target.rename(work / "replaced")
                (work / "finished").rename(target)
            finally:
                shutil.rmtree(work, ignore_errors=True)
    except OSError as error:
        raise BuildError(
            f"Cannot build in {target.parent}: {error}",
            "Free some space there, or point TWINBENCH_CACHE at another folder.",
        ) from error


def work_folder(target: Path) -> Path:
    return target.with_name(f".{target.name}.work")


def is_being_built(target: Path) -> bool:
    with contextlib.suppress(FileNotFoundError), _lock_file(target).open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def remove_built(target: Path, only_work: bool = False) -> None:
    """By way of the work folder, so that what is half removed never looks finished."""

    def refuse(_: Update) -> None:
        raise BuildError(f"{target} is being built.")

    work = work_folder(target)
    with _lock(target, refuse):
        if work.is_dir():
            shutil.rmtree(work)
        if not only_work:
            shutil.rmtree(target.rename(work))


def _lock_file(target: Path) -> Path:
    return target.with_name(f".{target.name}.lock")


@contextlib.contextmanager
def _lock(target: Path, progress: Progress) -> Iterator[None]:
    target.parent.mkdir(parents=True, exist_ok=True)
    with _lock_file(target).open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress(Update("Waiting for another build of the same thing"))
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


Made = TypeVar("Made")


class _NotCached(Exception):
    pass


def find_built(build: Callable[[Progress], Made]) -> Made | None:
    """None if there is something to build, which shows when `build` reports a step."""

    def object_to_work(_: Update) -> None:
        raise _NotCached

    with contextlib.suppress(_NotCached):
        return build(object_to_work)
    return None
