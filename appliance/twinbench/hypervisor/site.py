"""What all the guests of a run share."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import libvirt

from twinbench.host.bench import Bench
from twinbench.hypervisor.volumes import OnSent, Pool
from twinbench.plan.model import Arm


def image_volume(digest: str, name: str) -> str:
    return f"image-{digest[:16]}-{name}"


def kernel_volume(folder: Path, name: str) -> str:
    return f"kernel-{folder.name}-{name}"


@dataclass(frozen=True)
class Supplies:
    """The local files that guests boot from. A cache folder's name stands for its content."""

    image: Path  # folder
    image_digest: str
    payload: Path
    kernels: Mapping[str, Path]  # an arm's `kernel`, or "default" -> folder
    own_images: Mapping[str, Path]  # an arm's `image` -> folder
    write_seed: Callable[[Path, str], None]  # for an own image, given its command line


@dataclass(frozen=True)
class Site:
    connection: libvirt.virConnect
    pool: Pool
    bench: Bench
    run: str
    prefix: str  # of all that lasts only as long as this runner
    arms: tuple[Arm, ...]
    supplies: Supplies
    checkpoint: Callable[[], None]  # raises once the run should end
    background: ThreadPoolExecutor = field(default_factory=ThreadPoolExecutor)

    def image_file(self, name: str, on_sent: OnSent = lambda *_: None) -> str:
        """The path of a volume with that file of the image."""
        volume = image_volume(self.supplies.image_digest, name)
        return self.pool.upload(self.supplies.image / name, volume, on_sent, shared=True)

    def kernel_file(self, kernel: str | None, name: str) -> str:
        folder = self.supplies.kernels[kernel or "default"]
        return self.pool.upload(folder / name, kernel_volume(folder, name), shared=True)

    def kernel_image(self, kernel: str | None, unpacked: bool) -> str:
        """Which of a kernel's two files to boot; not every kernel has an unpacked one."""
        folder = self.supplies.kernels[kernel or "default"]
        return "vmlinux" if unpacked and (folder / "vmlinux").exists() else "bzImage"

    def payload(self) -> str:
        return self.pool.upload(self.supplies.payload, f"{self.prefix}payload")
