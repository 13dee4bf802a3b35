"""What keeps a host from running an arm as it is written."""

from twinbench.host.placement import default_vcpus
from twinbench.machines.address import is_system
from twinbench.machines.metal.obstacles import find_host_obstacle, find_smt_obstacle
from twinbench.machines.protocols import Obstacle
from twinbench.model.host import Survey
from twinbench.plan.host_settings import touches_host
from twinbench.plan.model import Arm, Virt
from twinbench.verify.xen import host_provides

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
    if host.accelerator == "xen" and (arm.cpu.model or arm.cpu.add):
        return Obstacle(
            "cpu", "Xen shows guests the host's CPU, and can only mask its features", "Only mask."
        )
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
    if host.accelerator != "kvm" or arm.virt not in ("auto", "kvm") or not is_system(host.uri):
        return "only KVM guests on qemu:///system get a card with several queues"
    if (arm.vcpus or default_vcpus(host.cores)) < 2:
        return "with one vCPU there is one queue"
    if [int(part) for part in host.versions["libvirt"].split(".")] < _FIRST_LIBVIRT_WITH_RSS:
        return "libvirt offers it from 8.3 on"
    return None
