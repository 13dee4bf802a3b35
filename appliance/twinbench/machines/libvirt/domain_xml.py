"""A guest's machine, as libvirt's domain XML."""

from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element

from twinbench.agent.frames import CHANNEL_NAME
from twinbench.machines.libvirt.links import Interface
from twinbench.machines.libvirt.xml import element, to_text
from twinbench.plan.model import Cpu
from twinbench.text import list_ranges

NAMESPACE = "urn:twinbench:1"
_QEMU = "http://libvirt.org/schemas/domain/qemu/1.0"
EMULATED_CARD = "e1000"
_MOST_QUEUES = 16
XEN_DISKS = ascii_lowercase[
    4:
]  # HVM would also emulate xvda to xvdd as IDE, which takes memory and time
_XEN_MACHINES = {
    "xen-pv": ("xen", "xenpv"),
    "xen-pvh": ("xenpvh", "xenpvh"),
    "xen-hvm": ("hvm", "xenfv"),
}


class Disk(NamedTuple):
    path: str
    kind: Literal["read-only", "overlay", "direct"] = "read-only"
    emulated: bool = False  # on IDE
    device: bool = False  # the path is a block device's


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
    threads: int = 1
    pins: tuple[tuple[int, ...], ...] = ()  # the host CPUs of each vCPU, from the start
    helpers: tuple[int, ...] = ()  # those of QEMU's other threads
    nodes: tuple[int, ...] = ()  # of its memory
    hugepages: int | None = None
    memfd: bool = False  # for those, in place of a mounted hugetlbfs
    emulated_cards: bool = False
    queues: int = 1  # of each card
    hashing: bool = False  # cards spread packets over their queues by a key

    @property
    def on_xen(self) -> bool:
        return self.virt in _XEN_MACHINES


def domain_xml(machine: DomainSpec) -> str:
    features = () if machine.virt == "xen-pv" else ("acpi", "apic", "pae")
    devices = _xen_devices(machine) if machine.on_xen else _qemu_devices(machine)
    return to_text(
        element(
            "domain",
            element("name", machine.name),
            element("metadata", element(f"{{{NAMESPACE}}}guest", run=machine.run)),
            element("memory", str(machine.memory >> 20), unit="MiB"),
            element("vcpu", str(machine.vcpus)),
            *_placing(machine),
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


def _placing(machine: DomainSpec) -> Iterator[Element]:
    pins = [element("vcpupin", vcpu=n, cpuset=list_ranges(x)) for n, x in enumerate(machine.pins)]
    if machine.on_xen:  # which takes a domain's memory from its pins' nodes, and shares none
        yield element("cputune", *pins)
        return
    yield element("cputune", *pins, element("emulatorpin", cpuset=list_ranges(machine.helpers)))
    if machine.nodes:
        mode = "strict" if len(machine.nodes) == 1 else "interleave"
        yield element("numatune", element("memory", mode=mode, nodeset=list_ranges(machine.nodes)))
    backing = [element("nosharepages")]
    if machine.hugepages:
        page = element("page", size=machine.hugepages >> 10, unit="KiB")
        backing += [element("hugepages", page), *[element("source", type="memfd")] * machine.memfd]
    yield element("memoryBacking", *backing)


def _multiboot(modules: tuple[Module, ...]) -> Element:
    """QEMU takes the list in -initrd, where libvirt would take it for one file's name."""
    listed = ",".join(" ".join(module).strip().replace(",", ",,") for module in modules)
    arguments = (element(f"{{{_QEMU}}}arg", value=value) for value in ("-initrd", listed))
    return element(f"{{{_QEMU}}}commandline", *arguments)


def _cpu(machine: DomainSpec) -> Element | None:
    cpu = cpu_xml(machine.cpu)
    if machine.on_xen:
        return None if machine.cpu == Cpu() else cpu
    if machine.cpu.model is None:
        # A guest that could migrate loses every feature that this QEMU has no name for.
        cpu.set("migratable", "off")
        # That also shows an invariant TSC, which Linux would take for its clock, and which runs on
        # through a pause. Xen on AMD needs one, or it runs slow after each pause.
        if not machine.modules and "invtsc" not in (*machine.cpu.add, *machine.cpu.mask):
            cpu.append(element("feature", policy="disable", name="invtsc"))
    cores = machine.vcpus // machine.threads
    cpu.append(element("topology", sockets=1, cores=cores, threads=machine.threads))
    return cpu


def _os(machine: DomainSpec) -> Element:
    kind, board = _XEN_MACHINES.get(machine.virt, ("hvm", "pc"))
    parts = [element("boot", dev="hd")]
    if machine.boot:
        parts = [element(tag, text) for tag, text in machine.boot._asdict().items()]
    return element("os", element("type", kind, arch="x86_64", machine=board), *parts)


def _disk(disk: Disk, device: str, bus: str, form: str = "disk", **driver: str) -> Element:
    form_of_file = "qcow2" if disk.kind == "overlay" else "raw"
    return element(
        "disk",
        element("driver", name="phy" if disk.device else "qemu", type=form_of_file, **driver),
        element("source", **{"dev" if disk.device else "file": disk.path}),
        element("target", dev=device, bus=bus),
        element("readonly") if disk.kind == "read-only" else None,
        type="block" if disk.device else "file",
        device=form,
    )


def _card(card: Interface, *more: Element | None) -> Element:
    return element(
        "interface",
        element("mac", address=card.mac),
        card.source,
        element("virtualport", type="openvswitch") if card.on_ovs else None,
        element("target", dev=card.tap) if card.tap else None,
        *more,
        type=card.kind,
    )


def _qemu_devices(machine: DomainSpec) -> Iterator[Element]:
    ide = iter("ab")
    for letter, disk in zip(ascii_lowercase, machine.disks, strict=False):
        # Only storage trials should wait for the host's disk: elsewhere that is just noise.
        direct = {"cache": "none", "io": "native"} if disk.kind == "direct" else {"cache": "unsafe"}
        name, bus = (f"hd{next(ide)}", "ide") if disk.emulated else (f"vd{letter}", "virtio")
        yield _disk(disk, name, bus, **direct)
    for letter, module in zip("abcd", machine.modules, strict=False):
        # Never read as a drive: AppArmor and SELinux let QEMU open only what the domain names.
        yield _disk(Disk(module.path), f"hd{letter}", "ide", "cdrom")
    for card in machine.cards:
        model = element("model", type=EMULATED_CARD if machine.emulated_cards else "virtio")
        yield _card(card, model, _card_driver(machine), element("rom", enabled="no"))
    yield element("serial", type="pty")
    yield element("channel", element("target", type="virtio", name=CHANNEL_NAME), type="unix")
    yield element("controller", type="usb", model="none")
    yield element("memballoon", model="none")
    if machine.boot is None:  # some boot loaders stall without a screen
        yield element("video", element("model", type="vga"))


def _card_driver(machine: DomainSpec) -> Element | None:
    """On a bridge libvirt picks vhost by itself, wherever KVM and the module allow."""
    queues = min(machine.queues, _MOST_QUEUES)
    if machine.emulated_cards:
        return None
    if machine.hashing:  # under vhost that takes eBPF, which QEMU may seldom load
        return element("driver", name="qemu", queues=queues, rss="on")
    return element("driver", queues=queues) if queues > 1 else None


def _xen_devices(machine: DomainSpec) -> Iterator[Element]:
    for letter, disk in zip(XEN_DISKS, machine.disks, strict=False):
        yield _disk(disk, "hda", "ide") if disk.emulated else _disk(disk, f"xvd{letter}", "xen")
    model = element("model", type=EMULATED_CARD if machine.emulated_cards else "netfront")
    for card in machine.cards:
        yield _card(card, model if machine.virt == "xen-hvm" else None)
    yield element("console", element("target", type="xen"), type="pty")
