"""A guest's machine, as libvirt's domain XML."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element

from twinbench.agent.frames import CHANNEL_NAME
from twinbench.machines.libvirt.links import Interface
from twinbench.machines.libvirt.xml import element, to_text
from twinbench.plan.model import Cpu

NAMESPACE = "urn:twinbench:1"
_QEMU = "http://libvirt.org/schemas/domain/qemu/1.0"
XEN_DISKS = "efgh"  # HVM would also emulate xvda to xvdd as IDE, which takes memory and time
_XEN_MACHINES = {
    "xen-pv": ("xen", "xenpv"),
    "xen-pvh": ("xenpvh", "xenpvh"),
    "xen-hvm": ("hvm", "xenfv"),
}


class Disk(NamedTuple):
    path: str
    kind: Literal["read-only", "overlay", "direct"] = "read-only"


class DirectBoot(NamedTuple):
    kernel: str
    initrd: str
    cmdline: str


class Module(NamedTuple):
    path: str
    words: str = ""


@dataclass(frozen=True)
class DomainSpec:
    name: str
    run: str
    virt: str  # of libvirt's own domain: kvm, qemu, or on a Xen host one of Xen's types
    vcpus: int
    memory: int
    cpu: Cpu  # with no model: the host's own
    disks: tuple[Disk, ...]
    boot: DirectBoot | None  # None: from the first disk
    cards: tuple[Interface, ...] = ()
    modules: tuple[Module, ...] = ()  # for a multiboot kernel, in place of the initrd
    pins: tuple[int, ...] = ()  # a host CPU for each vCPU, from the start
    hashing: bool = False  # cards spread packets over a queue for each vCPU

    @property
    def on_xen(self) -> bool:
        return self.virt in _XEN_MACHINES


def domain_xml(machine: DomainSpec) -> str:
    pins = [element("vcpupin", vcpu=vcpu, cpuset=cpu) for vcpu, cpu in enumerate(machine.pins)]
    features = () if machine.virt == "xen-pv" else ("acpi", "apic", "pae")
    devices = _xen_devices(machine) if machine.on_xen else _qemu_devices(machine)
    return to_text(
        element(
            "domain",
            element("name", machine.name),
            element("metadata", element(f"{{{NAMESPACE}}}guest", run=machine.run)),
            element("memory", str(machine.memory >> 20), unit="MiB"),
            element("vcpu", str(machine.vcpus)),
            element("cputune", *pins) if pins else None,
            _os(machine),
            element("features", *map(element, features)),
            _cpu(machine),
            # A guest that panics reboots, and so vanishes at once instead of hanging.
            *(element(f"on_{event}", "destroy") for event in ("poweroff", "reboot", "crash")),
            element("devices", *devices),
            _multiboot(machine.modules) if machine.modules else None,
            type="xen" if machine.on_xen else machine.virt,
        )
    )


def cpu_xml(cpu: Cpu) -> Element:
    features = [
        element("feature", policy=policy, name=name)
        for policy, names in (("require", cpu.add), ("disable", cpu.mask))
        for name in names
    ]
    if cpu.model is None:
        return element("cpu", *features, mode="host-passthrough", check="none")
    # The guest is asked what it really got, so QEMU may leave out what it cannot offer.
    model = element("model", cpu.model, fallback="forbid")
    return element("cpu", model, *features, mode="custom", match="exact", check="none")


def _multiboot(modules: tuple[Module, ...]) -> Element:
    """QEMU takes the list in -initrd, where libvirt would take it for one file's name."""
    listed = ",".join(" ".join(module).strip().replace(",", ",,") for module in modules)
    arguments = (element(f"{{{_QEMU}}}arg", value=value) for value in ("-initrd", listed))
    return element(f"{{{_QEMU}}}commandline", *arguments)


def _cpu(machine: DomainSpec) -> Element | None:
    cpu = cpu_xml(machine.cpu)
    if machine.on_xen:
        return None if machine.cpu == Cpu() else cpu
    if machine.modules and machine.cpu.model is None:
        # This shows Xen an invariant TSC. Without one, Xen on AMD steers its clock by a timer that
        # stops during a pause while the TSC goes on, and so runs slow after each.
        cpu.set("migratable", "off")
    cpu.append(element("topology", sockets=1, cores=machine.vcpus, threads=1))
    return cpu


def _os(machine: DomainSpec) -> Element:
    kind, board = _XEN_MACHINES.get(machine.virt, ("hvm", "pc"))
    parts = [element("boot", dev="hd")]
    if machine.boot:
        parts = [element(tag, text) for tag, text in machine.boot._asdict().items()]
    return element("os", element("type", kind, arch="x86_64", machine=board), *parts)


def _disk(disk: Disk, device: str, bus: str, form: str = "disk", **driver: str) -> Element:
    return element(
        "disk",
        element("driver", name="qemu", type="qcow2" if disk.kind == "overlay" else "raw", **driver),
        element("source", file=disk.path),
        element("target", dev=device, bus=bus),
        element("readonly") if disk.kind == "read-only" else None,
        type="file",
        device=form,
    )


def _card(card: Interface, *more: Element | None) -> Element:
    return element(
        "interface", element("mac", address=card.mac), card.source, *more, type=card.kind
    )


def _qemu_devices(machine: DomainSpec) -> Iterator[Element]:
    for letter, disk in zip("abcdefgh", machine.disks, strict=False):
        # Only storage trials should wait for the host's disk: elsewhere that is just noise.
        direct = {"cache": "none", "io": "native"} if disk.kind == "direct" else {"cache": "unsafe"}
        yield _disk(disk, f"vd{letter}", "virtio", **direct)
    for letter, module in zip("abcd", machine.modules, strict=False):
        # Never read as a drive: AppArmor and SELinux let QEMU open only what the domain names.
        yield _disk(Disk(module.path), f"hd{letter}", "ide", "cdrom")
    for card in machine.cards:
        # On a bridge libvirt picks vhost by itself wherever KVM and the module allow. But under
        # vhost a card has no hash key unless QEMU can load eBPF, which it seldom may.
        hashing = element("driver", name="qemu", queues=machine.vcpus, rss="on")
        queues = hashing if machine.hashing else None
        yield _card(card, element("model", type="virtio"), queues, element("rom", enabled="no"))
    yield element("serial", type="pty")
    yield element("channel", element("target", type="virtio", name=CHANNEL_NAME), type="unix")
    yield element("controller", type="usb", model="none")
    yield element("memballoon", model="none")
    if machine.boot is None:  # some boot loaders stall without a screen
        yield element("video", element("model", type="vga"))


def _xen_devices(machine: DomainSpec) -> Iterator[Element]:
    for letter, disk in zip(XEN_DISKS, machine.disks, strict=False):
        yield _disk(disk, f"xvd{letter}", "xen")
    for card in machine.cards:
        yield _card(card, element("model", type="netfront") if machine.virt == "xen-hvm" else None)
    yield element("console", element("target", type="xen"), type="pty")
