"""What keeps a host from being changed for an arm, and the appliance from measuring."""

from twinbench.errors import RefusedError
from twinbench.host.appliance import is_appliance
from twinbench.machines.metal.boot_menu import current_token
from twinbench.machines.protocols import Obstacle
from twinbench.model.host import Survey
from twinbench.plan.host_settings import HostSettings
from twinbench.plan.model import Arm, Cpu


def find_host_obstacle(arm: Arm, host: Survey) -> Obstacle | None:
    """For an arm that touches the host."""
    metal = arm.virt == "metal"
    key = "virt" if metal else "host_cmdline" if arm.host_cmdline else "host_kernel"
    if host.why_no_reboots:
        cause, hint = host.why_no_reboots
        problem = f"this arm measures the host itself, which takes a reboot. {cause.rstrip('.')}"
        return Obstacle(key, problem, hint)
    if metal and host.accelerator == "xen":
        problem = "under Xen no system runs on the bare host"
        return Obstacle(key, problem, "Switch the appliance to KVM.")
    if metal and (arm.image or arm.hash_key or arm.cpu != Cpu()):
        key = "image" if arm.image else "hash_key" if arm.hash_key else "cpu"
        return Obstacle(key, "a metal arm has no virtual hardware to change", "Remove it.")
    if metal and arm.kernel and arm.host_kernel:
        return Obstacle(
            "kernel", "on metal, kernel and host_kernel are the same thing", "Remove one."
        )
    if HostSettings.of(arm).smt_off and all(len(core.cpus) == 1 for core in host.cores):
        return Obstacle(
            key, "this host has no SMT to switch off", "Enable it in the firmware, or remove nosmt."
        )
    return None


def refuse_on_appliance() -> None:
    if not is_appliance():
        return
    if current_token():
        raise RefusedError(
            "The host is running with an arm's settings, for a run that reboots it.",
            "Wait for that run, or stop it: the appliance then reboots into its usual settings.",
        )
