"""What all the guests of a run share."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import libvirt

from twinbench.machines.libvirt.volumes import OnSent, Pool
from twinbench.model.host import HostSetup
from twinbench.plan.model import Arm


def image_volume(digest: str, name: str) -> str:
    return f"image-{digest[:16]}-{name}"


def kernel_volume(folder: Path, name: str) -> str:
    return f"kernel-{folder.name}-{name}"


@dataclass(frozen=True)
class BootFiles:
    """The local files that guests boot from. A cache folder's name stands for its content."""

    image: Path  # folder
    image_digest: str
    payload: Path
    kernels: Mapping[str, Path]  # an arm's `kernel`, or "default" -> folder
    own_images: Mapping[str, Path]  # an arm's `image` -> folder
    write_seed: Callable[[Path, str], None]  # for an own image, given its command line


@dataclass(frozen=True)
class LabContext:
    connection: libvirt.virConnect
    pool: Pool
    bench: HostSetup
    run: str
    prefix: str  # of all that lasts only as long as this runner
    arms: tuple[Arm, ...]
    files: BootFiles
    checkpoint: Callable[[], None]  # raises once the run should end
    background: ThreadPoolExecutor = field(default_factory=ThreadPoolExecutor)

    def image_file(self, name: str, on_sent: OnSent = lambda *_: None) -> str:
        """The path of a volume with that file of the image."""
        volume = image_volume(self.files.image_digest, name)
        return self.pool.upload(self.files.image / name, volume, on_sent, shared=True)

    def kernel_file(self, kernel: str | None, name: str) -> str:
        folder = self.files.kernels[kernel or "default"]
        return self.pool.upload(folder / name, kernel_volume(folder, name), shared=True)

    def kernel_image(self, kernel: str | None, unpacked: bool) -> str:
        """Which of a kernel's two files to boot; not every kernel has an unpacked one."""
        folder = self.files.kernels[kernel or "default"]
        return "vmlinux" if unpacked and (folder / "vmlinux").exists() else "bzImage"

    def payload(self) -> str:
        return self.pool.upload(self.files.payload, f"{self.prefix}payload")
