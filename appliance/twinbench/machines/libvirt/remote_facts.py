"""What libvirt can tell of another machine, under the names that `host.facts` uses."""

import contextlib
from xml.etree import ElementTree

import libvirt

from twinbench.machines.libvirt.remote_kernel import read_remote_kernel
from twinbench.machines.libvirt.xml import to_text
from twinbench.model.host import HostFacts
from twinbench.text import printable

# Only the host's own /proc and /sys have these.
_UNKNOWN = ("kernel", "cmdline", "boot_id", "governor", "halt_poll_ns", "vulnerabilities")


def describe_unknown(facts: HostFacts) -> str:
    if facts.kernel:
        return "The host's other load and its heat are unknown: libvirt does not tell them."
    return (
        "The host's own kernel, mitigations, CPU governor and other load are unknown: "
        "libvirt does not tell them, and no shell could be reached there."
    )


def read_remote_facts(
    connection: libvirt.virConnect, capabilities: ElementTree.Element, uri: str
) -> HostFacts:
    _, memory, cpus, *_ = connection.getInfo()
    flags = _read_flags(connection, capabilities)
    microcode = capabilities.find("host/cpu/microcode")
    siblings = {cpu.get("siblings", "") for cpu in capabilities.iterfind("host/topology//cpu")}
    return HostFacts.model_validate(
        dict.fromkeys(_UNKNOWN)
        | read_remote_kernel(uri)
        | {
            "hostname": printable(connection.getHostname()),
            "uuid": capabilities.findtext("host/uuid"),
            "cpu_model": _brand(connection) or _numbered(capabilities),
            "cpu_flags": flags and sorted(flags),
            "microcode": None if microcode is None else hex(int(microcode.attrib["version"])),
            "cpus": cpus,
            "memory": memory << 20,
            "smt": any(not each.isdecimal() for each in siblings) if any(siblings) else None,
            "virtualized": flags and "hypervisor" in flags and connection.getType() != "Xen",
        }
    )


def _read_flags(
    connection: libvirt.virConnect, capabilities: ElementTree.Element
) -> frozenset[str] | None:
    """By libvirt's names. The capabilities list only those that the nearest model lacks."""
    cpu = capabilities.find("host/cpu")
    if cpu is None:
        return None
    try:
        whole = connection.baselineCPU(
            [to_text(cpu)], libvirt.VIR_CONNECT_BASELINE_CPU_EXPAND_FEATURES
        )
    except libvirt.libvirtError:
        return None
    features = ElementTree.fromstring(whole).iterfind("feature[@policy='require']")
    return frozenset(feature.attrib["name"] for feature in features) or None


def _brand(connection: libvirt.virConnect) -> str | None:
    """From the firmware's tables, which only a system daemon may read."""
    with contextlib.suppress(libvirt.libvirtError, ElementTree.ParseError):
        tables = ElementTree.fromstring(connection.getSysinfo())
        brand = tables.findtext("processor/entry[@name='version']", "")
        # A virtual machine's firmware has its board's name there, or nothing.
        if any(maker in brand for maker in ("Intel", "AMD")):
            return printable(brand).strip()
    return None


def _numbered(capabilities: ElementTree.Element) -> str | None:
    """libvirt's own model is only the nearest that it knows, and can be 15 years off."""
    signature = capabilities.find("host/cpu/signature")
    if signature is None:
        return None
    numbers = (f"{name} {number}" for name, number in signature.attrib.items())
    return printable(" ".join([capabilities.findtext("host/cpu/vendor", "x86-64"), *numbers]))
