"""A kernel made ready for direct boot: its image, a small initramfs and a disk of its modules."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from twinbench import paths
from twinbench.build import bzimage, initramfs
from twinbench.build.cache import build_once, digest_inputs
from twinbench.build.disks import make_file_system
from twinbench.build.image import Image, build_image, verify_image
from twinbench.build.integrity import record_digests
from twinbench.build.kernel_sources import KernelSource, find_image_source
from twinbench.errors import InputError
from twinbench.model.image import ImageDefinition
from twinbench.process import run_program
from twinbench.progress import Progress, Update

# Raise this when the code below changes what a kernel's folder holds.
_RECIPE = "2"


@dataclass(frozen=True)
class Kernel:
    folder: Path

    @property
    def release(self) -> str:
        return (self.folder / "release").read_text()


def build_kernel(source: KernelSource, image: Image, progress: Progress) -> Kernel:
    busybox = image.manifest.digests["busybox"]
    drivers = (*initramfs.DRIVERS, *initramfs.EMULATED_DRIVERS)
    digest = digest_inputs(_RECIPE, source.digest(), initramfs.INIT, busybox, *drivers)

    def build(work: Path, output: Path) -> None:
        progress(Update(f"Preparing kernel {source.name} for direct boot"))
        verify_image(image)  # or its damage would outlive it, in this folder
        _build(source, image.folder / "busybox", work, output)
        record_digests(output)

    folder = paths.cache() / "kernels" / digest[:16]
    build_once(folder, build, progress)
    return Kernel(folder)


def _build(source: KernelSource, busybox: Path, work: Path, output: Path) -> None:
    kernel_file, found_modules, config = source.unpack(work)
    packed = kernel_file.read_bytes()
    release = bzimage.read_release(packed)
    if release is None or not re.fullmatch(r"\d[\w.+~-]*", release):
        raise InputError(
            f"The kernel in {source.name} is not an x86 bzImage.", "Give a kernel for x86-64."
        )
    (output / "release").write_text(release)
    (output / "bzImage").write_bytes(packed)
    if elf := bzimage.unpack(packed, work):
        (output / "vmlinux").write_bytes(elf)

    # kmod looks under lib or usr/lib, depending on how the host's was built.
    root = work / "root"
    modules = root / "usr/lib/modules"
    modules.mkdir(parents=True)
    (root / "lib").symlink_to("usr/lib")
    if found_modules:
        found_modules.rename(modules / release)
    (modules / release).mkdir(exist_ok=True)
    run_program(["depmod", "-C", "/dev/null", "-b", root, release])
    initramfs.make_initramfs(root, release, busybox, work, output / "initramfs")

    # Under a nested Xen the toolstack loads the kernel, and this disk is how dom0 gets it.
    shutil.copytree(output, modules / "boot")
    if config:
        shutil.copyfile(config, output / "config")
    make_file_system(modules, output / "modules.img", "twinbench-mods")


def build_with_kernel(
    definition: ImageDefinition, progress: Progress, refresh: bool = False
) -> tuple[Image, Kernel]:
    image = build_image(definition, progress, refresh)
    return image, build_kernel(find_image_source("default", image), image, progress)
