"""What all the guests of a run share."""

import contextlib
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import libvirt

from twinbench.build.boot_files import BootFiles, kernel_volume
from twinbench.build.image import image_volume
from twinbench.machines.libvirt.volumes import OnSent, Pool
from twinbench.model.host import HostSetup
from twinbench.plan.model import Arm


@dataclass(frozen=True)
class LabContext:
    connection: libvirt.virConnect
    pool: Pool
    host: HostSetup
    run: str
    prefix: str  # of all that lasts only as long as this runner
    arms: tuple[Arm, ...]
    files: BootFiles
    checkpoint: Callable[[], None]  # raises once the run should end
    crowding: int = 1  # how many guests of one arm share a CPU
    background: ThreadPoolExecutor = field(default_factory=ThreadPoolExecutor)

    def image_file(self, name: str, on_sent: OnSent = lambda *_: None) -> str:
        """The path of a volume with that file of the image."""
        volume = image_volume(self.files.image.digest, name)
        return self.pool.upload(self.files.image.folder / name, volume, on_sent, shared=True)

    def kernel_file(self, kernel: str | None, name: str) -> str:
        folder = self.files.kernels[kernel or "default"]
        return self.pool.upload(folder / name, kernel_volume(folder, name), shared=True)

    def kernel_image(self, kernel: str | None, unpacked: bool) -> str:
        """Which of a kernel's two files to boot; not every kernel has an unpacked one."""
        folder = self.files.kernels[kernel or "default"]
        return "vmlinux" if unpacked and (folder / "vmlinux").exists() else "bzImage"

    def new_name(self) -> str:
        return f"{self.prefix}{secrets.token_hex(3)}"

    def overlay(self, cleanup: contextlib.ExitStack, backing: str, kind: str = "qcow2") -> str:
        name = f"{self.new_name()}.qcow2"
        path = self.pool.create_overlay(name, backing, kind)
        cleanup.callback(self.pool.delete, name)
        return path

    def container_disks(self, on_sent: OnSent = lambda *_: None) -> list[str]:
        disks = self.files.containers.items()
        return [self.pool.upload(x, f"container-{label}.img", on_sent) for label, x in disks]

    def payload(self) -> str:
        return self.pool.upload(self.files.payload, f"{self.prefix}payload")
