"""An arm or the driver as a libvirt domain that boots our image directly, on QEMU, KVM or Xen."""

import contextlib
import logging
from concurrent import futures

from twinbench.host.appliance import is_appliance
from twinbench.machines.address import is_local, is_system
from twinbench.machines.agent_client import AgentClient
from twinbench.machines.console import Console
from twinbench.machines.libvirt.connection import explained
from twinbench.machines.libvirt.context import LabContext
from twinbench.machines.libvirt.direct_disk import direct_device
from twinbench.machines.libvirt.domain import Domain
from twinbench.machines.libvirt.domain_xml import DirectBoot, Disk, DomainSpec
from twinbench.machines.libvirt.huge_pages import count_free_bytes
from twinbench.machines.libvirt.links import Interface
from twinbench.machines.libvirt.switch_check import check_switch
from twinbench.machines.set_up import Allocation, find_boot_timeout, set_up_machine
from twinbench.mitigations.observation import Observation
from twinbench.mitigations.words import COMMON_WORDS
from twinbench.plan.model import Arm, Cpu

log = logging.getLogger(__name__)


# Without KVM, an Intel model makes the guest see Meltdown and MDS, and so use its mitigations.
EMULATED_MODEL = "Skylake-Server"
# The one emulated CPU under which Xen starts all three kinds of domain. SMAP crashes dom0.
EMULATED_XEN_CPU = Cpu(
    model="qemu64", add=("svm", "npt", "cx16", "popcnt", "ssse3", "sse4.1", "sse4.2", "rdrand")
)


class Guest:
    """Boots afresh at each `start`. Other kinds of guest change the steps marked as hooks."""

    boot_seconds = 45  # allowed with hardware virtualization and a core to itself

    def __init__(self, context: LabContext, arm: Arm, allocation: Allocation[Interface]) -> None:
        self.context, self.arm, self.allocation = context, arm, allocation
        self._on_xen = context.host.accelerator == "xen"
        self._cleanup = contextlib.ExitStack()
        self._domain: Domain | None = None
        self._huge_bytes = 0
        self._leaving: futures.Future[None] | None = None
        self._reset()

    def prepare(self) -> None:
        """Hook: what is done once, before the first boot."""

    def start(self) -> None:
        """It stays paused, since a booting guest can starve the creation of the next."""
        machine, free = self._machine(), self._free_huge_bytes()
        self._launch(machine)
        self._huge_bytes = free - self._free_huge_bytes()

    def finish_boot(self) -> Observation:
        self.set_paused(False)
        self.agent.wait_for_greeting(self._boot_timeout())
        return self._settle()

    def set_paused(self, paused: bool) -> None:
        if self._domain:
            self._domain.set_paused(paused)

    def set_pinned(self, pinned: bool) -> None:
        if not self._domain or self._on_xen:
            return
        cpus = self._host_cpus()
        self._domain.pin([(cpu,) for cpu in cpus] if pinned else self._roaming(cpus))

    def read_waits(self) -> list[float]:
        # Xen tells the guest itself, as steal.
        return self._domain.read_waits() if self._domain and not self._on_xen else []

    def read_cpu(self) -> float | None:
        return self._domain.read_cpu() if self._domain else None

    def read_exits(self) -> float | None:
        return self._domain.read_exits() if self._domain and not self._on_xen else None

    def read_dom0(self) -> list[float]:
        if not self._on_xen:
            return []
        # Only their mean: libvirt's Python binding cannot list a Xen domain's vCPUs.
        with explained("read dom0's CPU time"):
            *_, vcpus, nanoseconds = self.context.connection.lookupByID(0).info()
        return [nanoseconds / 1e9 / vcpus] * int(vcpus)

    def stop(self) -> None:
        """libvirt takes up to seconds to see QEMU go, which the next boot need not wait for,
        unless it wants the same ports, disk space, huge pages or memory of Xen's."""
        arm, allocation = self.arm, self.allocation
        alone = not (allocation.cards or allocation.disk or arm.image or arm.hugepages)
        if self._domain and alone and self.arm.virt in ("kvm", "qemu"):
            self._leaving = self.context.background.submit(self._cleanup.pop_all().close)
            if self.context.pool.relabels:
                futures.wait([self._leaving])
        self._domain = None
        self._cleanup.close()

    def _machine(self) -> DomainSpec:
        """Hook: the libvirt domain of one boot."""
        context, arm = self.context, self.arm
        # The decompressor also randomises the kernel's layout, as in real use. It is skipped where
        # it takes seconds, and where there is no firmware to run it.
        image = context.kernel_image(arm.kernel, unpacked=arm.virt not in ("kvm", "xen-hvm"))
        disks = (*self._lean_disks(arm.kernel), *self._further_disks())
        kernel, initramfs = (context.kernel_file(arm.kernel, name) for name in (image, "initramfs"))
        cmdline = kernel_cmdline("hvc0" if self._on_xen else "ttyS0", arm_words(arm))
        return self._describe(disks, DirectBoot(kernel, initramfs, cmdline))

    def _settle(self) -> Observation:
        """Once the arm's own agent is up. Guests boot unpinned, so that they boot side by side."""
        log.debug("%s: its agent is up", self.arm.name)
        self._check_switches()
        seen = set_up_machine(self.agent, self.arm, self.allocation, self._boot_timeout())
        self.set_pinned(True)
        if self._leaving and (failure := self._leaving.exception()):  # waits: no trial overlaps it
            log.warning("%s: its last boot is left to the sweep: %s", self.arm.name, failure)
        return seen.changed(xen=self.context.host.xen, huge_bytes=self._huge_bytes)

    def _check_switches(self) -> None:
        """On another host there is only libvirt's word, which starts no guest without its port."""
        for card in self.allocation.cards:
            if card.tap and is_local(self.context.host.uri):
                check_switch(card, self._on_xen and self.arm.devices == "emulated")

    def _host_cpus(self) -> tuple[int, ...]:
        """Hook: the host CPU of each of the domain's vCPUs."""
        return self.allocation.cpus

    def _roaming(self, cpus: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
        """Still on their node, where the kernel then keeps its own tables for the guest."""
        placement = self.context.host.placement
        if set(cpus) & set(placement.isolated):  # where nothing would spread them
            return tuple((cpu,) for cpu in cpus)
        return (placement.near(cpus),) * len(cpus)

    def _free_huge_bytes(self) -> int:
        """QEMU takes all of a guest's before it starts, and guests start one at a time."""
        size, context = self.arm.hugepages, self.context
        return count_free_bytes(context.connection, context.host.placement, size) if size else 0

    def _describe(self, disks: tuple[Disk, ...], boot: DirectBoot | None) -> DomainSpec:
        assert self.arm.vcpus and self.arm.memory
        host, cpus = self.context.host, self._host_cpus()
        placement = host.placement
        return DomainSpec(
            name=self.context.new_name(),
            run=self.context.run,
            virt=self.arm.virt,
            vcpus=self.arm.vcpus,
            memory=self.arm.memory,
            cpu=self._cpu(),
            disks=disks,
            boot=boot,
            cards=self.allocation.cards,
            threads=self.arm.threads or 1,
            # libvirt's Python binding cannot pin a running Xen domain.
            pins=tuple((cpu,) for cpu in cpus) if self._on_xen else self._roaming(cpus),
            helpers=placement.helpers,
            nodes=placement.nodes if self.allocation.arm else placement.driver_nodes,
            hugepages=self.arm.hugepages,
            # A user may write in no mount, and the appliance has none for 1G. AppArmor needs one.
            memfd=not is_system(host.uri) or (is_local(host.uri) and is_appliance()),
            emulated_cards=self.arm.devices == "emulated",
            queues=self.arm.vcpus if host.link != "udp" and self.arm.virt == "kvm" else 1,
            # In every arm, so that the key is all that differs.
            hashing=self.arm in self.context.arms
            and any(arm.hash_key for arm in self.context.arms),
        )

    def _cpu(self) -> Cpu:
        cpu, siblings = self.arm.cpu, (self.arm.threads or 1) > 1
        named = "topoext" in (*cpu.add, *cpu.mask)
        if siblings and self.arm.virt == "kvm" and self.context.host.topoext and not named:
            return cpu.changed(add=(*cpu.add, "topoext"))  # QEMU never passes it on unasked
        if cpu.model or (self.arm.virt != "qemu" and self.context.host.accelerator != "qemu"):
            return cpu
        # Arms beside a nested Xen get its CPU, so that the type is all that differs.
        base = EMULATED_XEN_CPU if self.context.host.nested else Cpu(model=EMULATED_MODEL)
        kept = [name for name in base.add if name not in (*cpu.add, *cpu.mask)]
        return Cpu(model=base.model, add=(*kept, *cpu.add), mask=cpu.mask)

    def _lean_disks(self, kernel: str | None) -> tuple[Disk, ...]:
        """In the order that the initramfs expects."""
        root = self._root_disk(self.context.image_file("disk.qcow2"))
        shared = self.context.kernel_file(kernel, "modules.img"), self.context.payload()
        return root, *map(self._read_only, shared)

    def _further_disks(self) -> tuple[Disk, ...]:
        return *map(self._read_only, self.context.container_disks()), *self._direct_disks()

    def _read_only(self, path: str) -> Disk:
        """QEMU 10's Xen back end fails on read-only disks."""
        return self._overlay(path, "raw") if self._on_xen else Disk(path)

    def _root_disk(self, backing: str) -> Disk:
        return self._overlay(backing)._replace(emulated=self.arm.devices == "emulated")

    def _overlay(self, backing: str, kind: str = "qcow2") -> Disk:
        return Disk(self.context.overlay(self._cleanup, backing, kind), "overlay")

    def _direct_disks(self) -> tuple[Disk, ...]:
        """The one for storage trials, if any. It comes last."""
        if not self.allocation.disk:
            return ()
        name = f"{self.context.new_name()}.raw"
        path = self.context.pool.create_blank(name, self.allocation.disk)
        self._cleanup.callback(self.context.pool.delete, name)
        if self._on_xen:
            return (Disk(self._cleanup.enter_context(direct_device(path)), "direct", device=True),)
        return (Disk(path, "direct", self.arm.devices == "emulated"),)

    def _launch(self, machine: DomainSpec) -> None:
        self._reset()
        self._domain = Domain(self.context.connection, machine, self.agent, self._cleanup)

    def _reset(self) -> None:
        self.console = Console()
        self.agent = AgentClient(self.allocation.arm, self.console, self.context.checkpoint)

    def _boot_timeout(self) -> float:
        context = self.context
        return find_boot_timeout(
            context.host, len(context.arms) * context.crowding, self.boot_seconds
        )


def arm_words(arm: Arm) -> str:
    """With those that make our initramfs use emulated devices, and Xen's kernel keep them."""
    if arm.devices == "paravirtual":
        return arm.cmdline
    keep = " xen_emul_unplug=unnecessary" * (arm.virt == "xen-hvm")
    return f"twinbench.emulated{keep} {arm.cmdline}"


def kernel_cmdline(console: str, words: str) -> str:
    """The arm's words come last, where they win."""
    return f"console={console} {COMMON_WORDS} {words}".strip()
