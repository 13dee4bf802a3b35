"""What keeps a host from running an arm as it is written."""

from collections.abc import Sequence

from twinbench.errors import RefusedError
from twinbench.host.placement import default_vcpus, threads_per_core
from twinbench.machines.address import is_system
from twinbench.machines.libvirt.switch_obstacles import find_switch_obstacle
from twinbench.machines.metal.obstacles import find_host_obstacle, find_smt_obstacle
from twinbench.machines.protocols import Obstacle
from twinbench.model.host import Survey
from twinbench.plan.copies import has_company
from twinbench.plan.host_settings import touches_host
from twinbench.plan.model import Arm, Plan, Virt
from twinbench.plan.units import format_size
from twinbench.text import point_to
from twinbench.verify.xen import host_provides
from twinbench.workloads.points import Point

_FIRST_LIBVIRT_WITH_RSS = [8, 3]


def find_obstacle(arm: Arm, host: Survey, with_driver: bool) -> Obstacle | None:
    if touches_host(arm) and (obstacle := find_host_obstacle(arm, host)):
        return obstacle
    if obstacle := find_smt_obstacle(arm, host):
        return obstacle
    if arm.virt not in ("auto", "metal") and arm.virt not in host.virts:
        return Obstacle("virt", *_why_not_offered(arm.virt, host))
    cpus = sum(len(core.cpus) for core in host.cores)
    if arm.vcpus and arm.vcpus > cpus:
        return Obstacle("vcpus", f"the host has only {cpus} CPUs", f"Use {cpus} or fewer.")
    if arm.virt == "metal" and has_company(arm):
        key = "neighbours" if arm.neighbours else "copies"
        return Obstacle(key, "a metal arm has no guests", "Remove it, and give it more `vcpus`.")
    if arm.copies == "fill" and arm.neighbours:
        return Obstacle("neighbours", "the copies leave them no room", "Give `copies` a number.")
    if arm.image and arm.kernel:
        return Obstacle(
            "kernel", "an image of your own boots its own kernel", "Remove `kernel` or `image`."
        )
    if arm.image and (arm.virt.startswith("xen") or host.accelerator == "xen"):
        return Obstacle(
            "image", "an image of your own runs on KVM or QEMU only", "Use one of those."
        )
    if arm.hash_key and (cause := _why_no_hashing(arm, host, with_driver)):
        return Obstacle(
            "hash_key", f"the receive-hash key is unavailable, since {cause}", "Remove it."
        )
    if obstacle := find_switch_obstacle(arm, host, with_driver):
        return obstacle
    if obstacle := _find_hardware_obstacle(arm, host):
        return obstacle
    if host.xen and arm.xen_cmdline and not (host.xen.cmdline or host.xen.log):
        problem = "only root in dom0 can read how this host's Xen runs"
        return Obstacle("xen_cmdline", problem, "Run it there, as root.")
    if host.xen and host.why_no_reboots and not host_provides(host.xen, arm.xen_cmdline):
        problem = f"all arms share this host's Xen, which does not run with '{arm.xen_cmdline}'"
        return Obstacle(
            "xen_cmdline",
            problem,
            "Run this plan on the appliance, or on a KVM host, where each arm has its own Xen.",
        )
    if arm.cpu.model and host.cpu_models and arm.cpu.model not in host.cpu_models:
        hint = f"{point_to(arm.cpu.model, host.cpu_models)}`virsh cpu-models x86_64` lists them."
        return Obstacle("cpu", f"libvirt knows no CPU model {arm.cpu.model}", hint)
    if host.accelerator == "xen" and (arm.cpu.model or arm.cpu.add):
        return Obstacle(
            "cpu", "Xen shows guests the host's CPU, and can only mask its features", "Only mask."
        )
    return None


def refuse_storage(plan: Plan, points: Sequence[Point], host: Survey) -> None:
    """Where its trials would measure something other than a disk."""
    if not (storing := [point.workload for point in points if point.definition.disk]):
        return
    if host.lacks_scratch:
        raise RefusedError(
            f"{storing[0]} measures a disk, and the boot stick is never measured.",
            "Choose a scratch disk: `a` and then `s` in the TUI, or `twinbench appliance scratch`.",
            plan.source,
        )
    # Direct I/O on a domain's memory fails in Xen's QEMU, and the guest then gives up DMA.
    if any(x.devices == "emulated" and (host.xen or x.virt == "xen-hvm") for x in plan.arms):
        raise RefusedError(
            f"{storing[0]} measures a disk, and Xen's emulated disks cannot bypass dom0's cache.",
            "Leave that workload out of a copy of the plan, or compare the disks under KVM.",
            plan.source,
        )
    if host.xen and not host.has_root:
        raise RefusedError(
            f"{storing[0]} measures a disk, and only root in dom0 can bypass dom0's page cache.",
            "Run twinbench on the Xen host itself, as root, or leave that workload out.",
            plan.source,
        )


def _find_hardware_obstacle(arm: Arm, host: Survey) -> Obstacle | None:
    xen = arm.virt.startswith("xen") or host.accelerator == "xen"
    can_emulate = arm.virt in ("kvm", "qemu", "xen-hvm") or (
        arm.virt == "auto" and (not xen or "xen-hvm" in host.virts)
    )
    if arm.devices == "emulated" and not can_emulate:
        problem = "only kvm, qemu and xen-hvm guests can have emulated devices"
        return Obstacle("devices", problem, "Set `virt` to one of those.")
    if arm.devices == "emulated" and arm.hash_key:
        return Obstacle("hash_key", "the emulated card has no receive-hash key", "Remove it.")
    if (threads := arm.threads or 1) > 1 and xen:
        return Obstacle("threads", "Xen shows its guests no sibling threads", "Remove it.")
    if threads > threads_per_core(host.cores) and arm.virt == "metal":
        return Obstacle("threads", "this host's cores have fewer threads", "Remove it.")
    if (arm.vcpus or 0) % threads:
        problem = f"{arm.vcpus} vCPUs do not make whole cores of {threads} threads"
        return Obstacle("threads", problem, f"Make `vcpus` a multiple of {threads}.")
    return _find_page_obstacle(arm, host, xen) if arm.hugepages else None


def _find_page_obstacle(arm: Arm, host: Survey, xen: bool) -> Obstacle | None:
    assert arm.hugepages
    size = format_size(arm.hugepages)
    if xen or arm.virt == "metal":
        problem = "only the memory of kvm and qemu guests can be put in the host's huge pages"
        return Obstacle("hugepages", problem, "Remove it.")
    if (arm.memory or 0) % arm.hugepages:
        problem = f"this is not a whole number of huge pages of {size}"
        return Obstacle("memory", problem, "Round it.")
    if not any(arm.hugepages in node.free_pages for node in host.nodes):
        problem = f"this host has no huge pages of {size}"
        return Obstacle("hugepages", problem, "Choose the other size, or remove it.")
    # Any other arm is refused once it is known how many are needed, and on which node.
    reserved = host.appliance or any(node.free_pages.get(arm.hugepages) for node in host.nodes)
    if arm.optional and not reserved:
        return Obstacle("hugepages", f"this host has no free huge pages of {size}", "Reserve some.")
    return None


def _why_not_offered(virt: Virt, host: Survey) -> tuple[str, str]:
    choices = f"This host offers: {', '.join(host.virts)}."
    if host.accelerator == "xen":
        return f"this Xen host cannot run {virt} guests", choices
    if virt == "kvm":
        return "this host cannot use KVM", f"{host.why_no_kvm} {choices}"
    return (
        f"{virt} needs nested virtualization, which this host's KVM has switched off",
        f"Load kvm_intel or kvm_amd with nested=1. {choices}",
    )


def _why_no_hashing(arm: Arm, host: Survey, with_driver: bool) -> str | None:
    if not with_driver:
        return "no workload uses the network"
    if arm.virt == "metal":
        on_card = host.driver and host.uplink and not host.uplink.bridge
        return (
            None if on_card else "a metal arm has a real card only with --driver and --link card:"
        )
    if host.accelerator != "kvm" or arm.virt not in ("auto", "kvm") or not is_system(host.uri):
        return "only KVM guests on qemu:///system get a card with several queues"
    if (arm.vcpus or default_vcpus(host.cores, threads_per_core(host.cores))) < 2:
        return "with one vCPU there is one queue"
    if [
        int(part) for part in host.versions.get("libvirt", "0").split(".")
    ] < _FIRST_LIBVIRT_WITH_RSS:
        return "libvirt offers it from 8.3 on"
    return None
