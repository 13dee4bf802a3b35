"""Where an arm's kernel comes from: the image, the operator's packages, or a build tree."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from twinbench.build.cache import digest_inputs
from twinbench.build.image import Image
from twinbench.errors import InputError
from twinbench.process import ProgramError, run_program
from twinbench.text import suggest

_BZIMAGE = "arch/x86/boot/bzImage"
_KINDS = "Give a .deb with a kernel, a folder of one kernel's .deb files, or a built kernel tree."


class Unpacked(NamedTuple):
    image: Path
    modules: Path | None  # their folder
    config: Path | None = None


@dataclass(frozen=True)
class Packages:
    """Unpacked, never installed: none of their scripts runs."""

    name: str
    files: tuple[Path, ...]
    known_digests: tuple[str, ...] = ()

    def digest(self) -> str:
        return digest_inputs(*(self.known_digests or self.files))

    def unpack(self, work: Path) -> Unpacked:
        root = work / "unpacked"
        for file in self.files:
            try:
                run_program(["dpkg-deb", "--extract", file, root])
            except ProgramError as error:
                raise InputError(f"{file} cannot be unpacked. {error.message}", _KINDS) from error
        images = _inside(root, "boot/vmlinuz-*") or _inside(root, "**/lib/modules/*/vmlinuz")
        if len(images) != 1:
            raise InputError(f"{self.name} holds {len(images)} kernels, not one.", _KINDS)
        modules = _inside(root, "**/lib/modules/*/kernel")
        if not modules and (not _inside(root, "**/modules.builtin")):
            raise InputError(
                f"{self.name} holds a kernel but not its modules.",
                "Put it in a folder with its linux-modules package, and give that folder.",
            )
        configs = _inside(root, "boot/config-*") or _inside(root, "**/lib/modules/*/config")
        return Unpacked(images[0], modules[0].parent if modules else None, *configs[:1])


@dataclass(frozen=True)
class BuildTree:
    """Only read: its Makefile does not run."""

    name: str
    folder: Path

    def digest(self) -> str:
        return digest_inputs(self.folder / _BZIMAGE, *self._modules())

    def unpack(self, work: Path) -> Unpacked:
        target = work / "unpacked"
        target.mkdir()
        for module in self._modules():
            copy = target / "kernel" / module.relative_to(self.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(module, copy)
        for listing in self.folder.glob("modules.builtin*"):
            shutil.copy(listing, target)
        return Unpacked(self.folder / _BZIMAGE, target, *self.folder.glob(".config"))

    def copy_to(self, target: Path) -> None:
        """As much of it as makes a source."""
        listings = (*self.folder.glob("modules.[bo]*"), self.folder / ".config")
        for file in (self.folder / _BZIMAGE, *self._modules(), *listings):
            copy = target / file.relative_to(self.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)

    def _modules(self) -> list[Path]:
        """modules.order names objects from Linux 6.2 on, and modules before."""
        order = self.folder / "modules.order"
        lines = order.read_text(errors="replace").split() if order.is_file() else []
        modules = [(self.folder / line).with_suffix(".ko") for line in lines]
        for module in modules:
            inside = module.is_relative_to(self.folder)
            if not inside or not module.is_file() or ".." in module.relative_to(self.folder).parts:
                raise InputError(f"{module} is missing.", f"Run `make modules` in {self.folder}.")
        return modules


class KernelSource(Protocol):
    @property
    def name(self) -> str: ...

    def digest(self) -> str: ...

    def unpack(self, work: Path) -> Unpacked: ...


def names_a_path(kernel: str) -> bool:
    return not re.fullmatch(r"default|newest|\d+\.\d+[\w.+~-]*", kernel) or kernel.endswith(".deb")


def find_own_source(kernel: str, folder: Path) -> KernelSource:
    """`kernel` is a path, relative to `folder`."""
    path = folder / os.path.expanduser(kernel)  # noqa: PTH111 (Path raises for an unknown user)
    with InputError.explaining(f"{path} cannot be read", _KINDS):
        return _source_at(kernel, path)


def _source_at(kernel: str, path: Path) -> KernelSource:
    if path.is_file():
        return Packages(kernel, (path,))
    if (path / _BZIMAGE).is_file():
        return BuildTree(kernel, path)
    if (path / "Kbuild").is_file():
        raise InputError(f"{path} has no {_BZIMAGE}.", "Run `make bzImage modules` there.")
    if files := tuple(sorted(file for file in path.glob("*.deb") if "-dbg" not in file.name)):
        return Packages(kernel, files)
    raise InputError(
        f"{path} is no kernel.", f"{_KINDS} `twinbench kernels` lists the image's own."
    )


def image_kernels(image: Image) -> dict[str, list[str]]:
    """Each suite of the image, with the names that a plan may call its kernel by."""
    releases = image.manifest.kernels
    numbers = {suite: re.findall(r"\d+", release)[:2] for suite, release in releases.items()}
    names = {suite: [".".join(numbers[suite]), release] for suite, release in releases.items()}
    names[next(iter(releases))].append("default")
    names[max(releases, key=lambda suite: list(map(int, numbers[suite])))].append("newest")
    return names


def find_image_source(kernel: str, image: Image) -> KernelSource:
    names = image_kernels(image)
    for suite in names:
        if kernel in names[suite]:
            digests = image.manifest.digests
            files = [name for name in digests if name.startswith(f"kernels/{suite}/")]
            return Packages(
                image.manifest.kernels[suite],
                tuple(image.folder / name for name in files),
                tuple(digests[name] for name in files),
            )
    choices = [name for each in names.values() for name in each]
    raise InputError(f"the image has no kernel {kernel}", suggest(kernel, choices))


def _inside(root: Path, pattern: str) -> list[Path]:
    """A link in a package must not lead to one of this host's files."""
    found = {path.resolve() for path in root.glob(pattern) if path.exists()}
    return sorted(path for path in found if path.is_relative_to(root.resolve()))
