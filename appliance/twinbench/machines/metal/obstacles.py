"""What keeps a host from being changed for an arm, and the appliance from measuring."""

from twinbench.errors import RefusedError
from twinbench.host.appliance import is_appliance
from twinbench.machines.metal.boot_menu import current_token
from twinbench.machines.protocols import Obstacle
from twinbench.model.host import Survey
from twinbench.plan.host_settings import FIRMWARE, HostSettings
from twinbench.plan.model import Arm, Cpu
from twinbench.plan.smt import find_smt_switches, read_xen_smt


def find_host_obstacle(arm: Arm, host: Survey) -> Obstacle | None:
    """For an arm that touches the host."""
    metal = arm.virt == "metal"
    keys = ("host_cmdline", "host_kernel", "microcode")
    key = "virt" if metal else next(key for key in keys if getattr(arm, key))
    if host.why_no_reboots:
        cause, hint = host.why_no_reboots
        problem = f"this arm measures the host itself, which takes a reboot. {cause.rstrip('.')}"
        return Obstacle(key, problem, hint)
    if metal and host.accelerator == "xen":
        problem = "under Xen no system runs on the bare host"
        return Obstacle(key, problem, "Switch the appliance to KVM.")
    if metal and (arm.image or arm.cpu != Cpu()):
        key = "image" if arm.image else "cpu"
        return Obstacle(key, "a metal arm has no virtual hardware to change", "Remove it.")
    if metal and arm.kernel and arm.host_kernel:
        return Obstacle(
            "kernel", "on metal, kernel and host_kernel are the same thing", "Remove one."
        )
    words = HostSettings.of(arm).cmdline.split()
    if host.xen and not arm.xen_cmdline and any(x.startswith("mitigations=") for x in words):
        problem = "under Xen, mitigations= reaches only dom0, and Xen keeps its own"
        hint = 'Switch the appliance to KVM, or set a Xen `virt` and xen_cmdline = "spec-ctrl=no".'
        return Obstacle(key, problem, hint)
    if arm.microcode not in (None, FIRMWARE) and "dis_ucode_ldr" in words:
        return Obstacle("microcode", "dis_ucode_ldr keeps it from being loaded", "Remove one.")
    return None


def find_smt_obstacle(arm: Arm, host: Survey) -> Obstacle | None:
    """Only for words that do nothing but stop SMT. The others are judged by their effect."""
    asked = HostSettings.of(arm, bool(host.xen))
    nosmt = "nosmt" in find_smt_switches(asked.cmdline)
    key = "host_cmdline" if "nosmt" in find_smt_switches(arm.host_cmdline) else "cmdline"
    if host.xen and nosmt:
        problem = "under Xen, nosmt reaches only dom0, and the host keeps its SMT"
        return Obstacle(key, problem, 'Set a Xen `virt` and xen_cmdline = "smt=0" instead.')
    if host.xen and asked.smt_off and read_xen_smt(host.xen.cmdline) is not False:
        key, word = "xen_cmdline", "the smt option"
    elif nosmt:
        word = "nosmt"
    else:
        return None
    if any(len(core.cpus) > 1 for core in host.cores):
        return None
    hint = f"Enable it in the firmware, or remove {word}."
    return Obstacle(key, "this host has no SMT to switch off", hint)


def refuse_on_appliance() -> None:
    if not is_appliance():
        return
    if current_token():
        raise RefusedError(
            "The host is running with an arm's settings, for a run that reboots it.",
            "Wait for that run, or stop it: the appliance then reboots into its usual settings.",
        )
