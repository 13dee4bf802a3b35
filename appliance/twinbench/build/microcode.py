"""An arm's microcode: what its source holds for this CPU, kept in the cache as it will boot."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from twinbench import paths
from twinbench.build.cache import build_once
from twinbench.build.integrity import record_digests
from twinbench.build.microcode_formats import (
    HEAD,
    Patch,
    find_vendor,
    make_early_archive,
    read_patches,
)
from twinbench.errors import InputError
from twinbench.host.appliance import at
from twinbench.host.processor import AMD, INTEL, read_processor
from twinbench.model.platform import Processor
from twinbench.model.spec import StoredMicrocode
from twinbench.plan.host_settings import DEBIAN, FIRMWARE
from twinbench.process import ProgramError, run_program
from twinbench.progress import Progress, Update
from twinbench.text import point_to

ARCHIVE = "early.cpio"

_DEBIANS = {INTEL: "usr/lib/firmware/intel-ucode", AMD: "usr/lib/firmware/amd-ucode"}
_MOST_FILES = 20_000
_LARGEST = 256 << 20
_KINDS = (
    'Write "firmware", "debian", or a path from the plan to an Intel update or bundle, an AMD '
    "container, a .deb, or a folder of those. Unpack any other archive first."
)


class Microcode(NamedTuple):
    revisions: tuple[int, ...]  # for this CPU, in rising order
    archive: bytes

    def digest(self) -> str:
        return hashlib.sha256(self.archive).hexdigest()[:16]


def find_microcode(name: str, folder: Path, cpu: Processor | None = None) -> Microcode:
    """`name` is an arm's `microcode`, and `folder` the plan's."""
    cpu, patches = cpu or read_processor(at()), []
    if name == DEBIAN and cpu.vendor in _DEBIANS:
        patches = list(_read_folder(at(_DEBIANS[cpu.vendor])))
    elif name not in (DEBIAN, FIRMWARE):
        patches = _read_own(name, folder)
    fitting = list(dict.fromkeys(patch for patch in patches if patch.fits(cpu)))
    revisions = tuple(sorted({patch.revision for patch in fitting}))
    return Microcode(revisions, make_early_archive(fitting, cpu))


def check_loadable(name: str, microcode: Microcode, other: Processor | None = None) -> str | None:
    """Refuses an own file, and warns of Debian's. For the appliance, or for that `other` CPU."""
    if name == FIRMWARE:
        return None
    cpu = other or read_processor(at())
    # Only the firmware's revision is a floor. Another machine's may be its own package's.
    loaded = (cpu.revision,) if other else find_microcode(DEBIAN, at()).revisions
    if not microcode.revisions:
        lack = f"no microcode for this CPU ({cpu.vendor}, signature {cpu.signature:#x})"
        hint = "Give the file for this CPU, or its maker's whole release."
    elif cpu.revision not in loaded and cpu.revision > microcode.revisions[-1]:
        lack = f"revision {microcode.revisions[-1]:#x}, older than the firmware's {cpu.revision:#x}"
        hint = "A CPU takes only a newer revision. Give a newer file, or install older firmware."
    else:
        return None
    if name == DEBIAN:
        return f'Debian has {lack}, so microcode = "debian" leaves the revision as it is.'
    raise InputError(f"it holds {lack}", hint)


def store_microcode(microcode: Microcode, progress: Progress) -> StoredMicrocode:
    def build(_work: Path, output: Path) -> None:
        progress(Update("Preparing microcode for early loading"))
        (output / ARCHIVE).write_bytes(microcode.archive)
        record_digests(output)

    folder = paths.cache() / "microcode" / microcode.digest()
    build_once(folder, build, progress)
    return StoredMicrocode(folder=folder.name, revisions=tuple(map(hex, microcode.revisions)))


def _read_own(name: str, folder: Path) -> list[Patch]:
    path = folder / os.path.expanduser(name)  # noqa: PTH111 (Path raises for an unknown user)
    hint = point_to(name, (FIRMWARE, DEBIAN)) + _KINDS
    with InputError.explaining(f"{path} cannot be read", hint):
        path.stat()
        patches = list(_read_folder(path) if path.is_dir() else _read_file(path))
    if not patches:
        raise InputError(f"{path} holds no microcode", hint)
    return patches


def _read_folder(folder: Path, package: Path | None = None) -> Iterator[Patch]:
    """Files of other kinds are passed over: releases have notes, licences and signatures."""
    files = list(islice(folder.rglob("*"), _MOST_FILES))
    if len(files) == _MOST_FILES:
        raise InputError(f"{package or folder} holds too many files", "Name a folder inside it.")
    for file in sorted(files):
        if not (package and file.is_symlink()):  # which could lead to one of this host's files
            yield from _read_file(file, package and package / file.name)


def _read_file(file: Path, shown: Path | None = None) -> Iterator[Patch]:
    if not file.is_file():
        return
    with file.open("rb") as opened:
        head = opened.read(HEAD)
    if head.startswith(b"!<arch>\ndebian-binary") and not shown:
        yield from _read_package(file)
    elif find_vendor(head) and file.stat().st_size <= _LARGEST:
        try:
            yield from read_patches(file.read_bytes())
        except ValueError as error:
            raise InputError(f"{shown or file} is damaged: {error}", "Copy it again.") from error


def _read_package(package: Path) -> Iterator[Patch]:
    """Unpacked, never installed: none of its scripts runs."""
    with tempfile.TemporaryDirectory() as work:
        try:
            run_program(["dpkg-deb", "--extract", package, work])
        except ProgramError as error:
            message = f"{package} cannot be unpacked. {error.message}"
            raise InputError(message, "Copy it again.") from error
        yield from _read_folder(Path(work), package)
