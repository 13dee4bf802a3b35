"""What a host can run, as its libvirt tells it."""

import contextlib
import os
import re
from collections.abc import Collection
from xml.etree import ElementTree

import libvirt

from twinbench.errors import HostError
from twinbench.host import facts
from twinbench.host.appliance import is_appliance, scratch_in_use
from twinbench.host.energy import survey_energy
from twinbench.host.kvm import why_no_kvm
from twinbench.host.noise import find_power_saving
from twinbench.machines.address import is_local
from twinbench.machines.libvirt.connection import explained
from twinbench.machines.libvirt.ovs import why_no_ovs
from twinbench.machines.libvirt.remote_facts import describe_unknown, read_remote_facts
from twinbench.machines.libvirt.resources import find_left_bridges
from twinbench.machines.libvirt.topology import read_cores, read_nodes
from twinbench.machines.metal.firmware import NOT_THE_APPLIANCE, why_no_reboots
from twinbench.mitigations.observation import XenHost
from twinbench.model.host import Accelerator, Survey
from twinbench.process import ProgramError, run_program

_XEN_TYPES = {"xen": "xen-pv", "xenpvh": "xen-pvh", "hvm": "xen-hvm"}
OVS_ELSEWHERE = "libvirt cannot make an Open vSwitch bridge on another host", "Run twinbench there."


def survey_host(connection: libvirt.virConnect, uri: str) -> Survey:
    with explained("describe the host"):
        capabilities = ElementTree.fromstring(connection.getCapabilities())
        guests = capabilities.findall("guest/arch[@name='x86_64']/..")
        driver = connection.getType()
        versions = {
            "libvirt": _version(connection.getLibVersion()),
            driver.lower(): _version(connection.getVersion()) if guests else "",
        }
        if not guests:
            raise HostError(
                f"libvirt at {uri} cannot run x86-64 guests.",
                "Install qemu-system-x86 there; on this host, `make setup` does.",
            )
        accelerator: Accelerator
        xen, no_kvm = None, None
        remote = not is_local(uri)
        known = read_remote_facts(connection, capabilities, uri) if remote else facts.read_facts()
        if driver == "Xen":
            accelerator, xen = "xen", _xen_host(uri, versions["xen"])
            offered = {guest.findtext("os_type") for guest in guests}
            virts = [virt for os_type, virt in _XEN_TYPES.items() if os_type in offered]
        elif no_kvm := _why_no_kvm(uri, guests, known.cpu_flags):
            accelerator, virts = "qemu", ["qemu", *_XEN_TYPES.values()]
        else:
            nested = ["xen-pvh", "xen-hvm"] if _can_nest(connection) else []
            accelerator, virts = "kvm", ["kvm", "qemu", "xen-pv", *nested]
        local = is_local(uri) and accelerator != "xen"  # a dom0 sees only its own share
        available = facts.available_memory() if local else _free_memory(connection, driver)
        if xen:  # its CPUs' numbers are not Xen's
            known = known.changed(isolated=())
        return Survey(
            uri=uri,
            hostname=connection.getHostname(),
            cpu_model=str(known.cpu_model or capabilities.findtext("host/cpu/model") or "unknown"),
            accelerator=accelerator,
            why_no_kvm=no_kvm,
            is_guest=_is_guest(accelerator, uri, capabilities),
            virts=tuple(virts),
            cores=read_cores(capabilities, local, connection.getInfo()[2]),
            nodes=read_nodes(connection, capabilities, available),
            free_memory=available,
            versions=versions,
            xen=xen,
            why_no_reboots=why_no_reboots() if is_local(uri) else NOT_THE_APPLIANCE,
            cpu_models=() if xen else tuple(connection.getCPUModelNames("x86_64")),
            appliance=not remote and is_appliance(),
            lacks_scratch=not remote and is_appliance() and not scratch_in_use(),
            has_root=not remote and os.geteuid() == 0,
            remote=remote,
            why_no_ovs=OVS_ELSEWHERE if remote else why_no_ovs(),
            left_bridges=() if remote else find_left_bridges(),
            energy=None if remote else survey_energy(),
            facts=known,
            unknown=describe_unknown(known) if remote else None,
            power_saving={} if remote else find_power_saving(),
        )


def _why_no_kvm(
    uri: str, guests: list[ElementTree.Element], flags: Collection[str] | None
) -> str | None:
    offered = any(guest.find("arch/domain[@type='kvm']") is not None for guest in guests)
    # libvirt takes any /dev/kvm for the real thing, even a software one on a CPU without the means.
    able = flags is None or "vmx" in flags or "svm" in flags
    if offered and able:
        return None
    if is_local(uri) and (obstacle := why_no_kvm()):
        return obstacle
    if not able:
        return (
            "The host's CPU shows neither VT-x nor AMD-V. "
            "Turn that on in its firmware or, if it is a virtual machine, turn on nesting."
        )
    return (
        "libvirt's daemon cannot use /dev/kvm. "
        "If it started before the device was there or open to it, restart it."
    )


def _can_nest(connection: libvirt.virConnect) -> bool:
    """KVM offers its guests vmx or svm only where nesting is on."""
    offer = ElementTree.fromstring(connection.getDomainCapabilities(None, "x86_64", None, "kvm"))
    features = offer.findall("cpu/mode[@name='host-model']/feature[@policy='require']")
    if any(feature.get("name") in ("vmx", "svm") for feature in features):
        return True
    # AMD's models include svm, so it is listed only when it is withheld.
    mode = offer.find("cpu/mode[@name='host-model']")
    return (
        mode is not None
        and mode.findtext("vendor") == "AMD"
        and mode.find("feature[@name='svm']") is None
    )


def _free_memory(connection: libvirt.virConnect, driver: str) -> int:
    if driver == "Xen" and is_appliance():  # whose dom0 keeps its memory
        return int(connection.getFreeMemory())
    if driver == "Xen":
        # dom0 often starts with all memory, and gives it up as guests need it.
        dom0 = connection.lookupByID(0).info()[2] << 10
        return int(connection.getFreeMemory() + max(dom0 - (1 << 30), 0))
    stats = connection.getMemoryStats(libvirt.VIR_NODE_MEMORY_STATS_ALL_CELLS)
    return int(stats["free"] + stats["buffers"] + stats["cached"]) << 10


def _is_guest(accelerator: str, uri: str, capabilities: ElementTree.Element) -> bool:
    if accelerator != "xen" or not is_local(uri):
        flag = capabilities.find("host/cpu/feature[@name='hypervisor']")
        return accelerator == "kvm" and flag is not None
    # dom0 always has that flag. Xen's own is the top bit of the second word of its CPU's features.
    try:
        return bool(int(run_program(["xl", "info", "hw_caps"]).split(":")[1], 16) >> 31)
    except (ProgramError, IndexError, ValueError):
        return False


def _xen_host(uri: str, version: str) -> XenHost:
    """libvirt knows neither Xen's command line nor its log; root in dom0 can ask Xen itself."""
    if is_local(uri):
        with contextlib.suppress(ProgramError):
            cmdline = run_program(["xl", "info", "xen_commandline"]).strip()
            # Only the boot's own account: later lines are about other people's domains.
            log = re.split(r"Freed \d+kB init", run_program(["xl", "dmesg"]))[0]
            return XenHost(version=version, cmdline=cmdline, log=log)
    return XenHost(version=version, cmdline="")


def _version(number: int) -> str:
    return f"{number // 1_000_000}.{number // 1000 % 1000}.{number % 1000}"
