"""What keeps a machine from running an arm as it is written."""

from twinbench.host.placement import threads_per_core
from twinbench.machines.protocols import Obstacle
from twinbench.mitigations.words import Word, kernel_words
from twinbench.model.host import Survey
from twinbench.plan.host_settings import DEBIAN
from twinbench.plan.model import Arm
from twinbench.plan.smt import find_smt_switches
from twinbench.plan.ssh_address import name_machine
from twinbench.plan.units import format_size

# What `setup`, `sysctl` and `hash_key` change would outlast their arm, so those take reboots too.
_REBOOTING = ("cmdline", "kernel", "microcode", "sysctl", "setup", "hash_key")
_OF_GUESTS = ("cpu", "threads", "hugepages", "devices", "image", "xen_cmdline")
_FOR_GUESTS = "Remove it, or measure guests there: --connect qemu+ssh://HOST/system."
_LEAST_IN_BOOT = 2 << 20


def find_reboot_key(arm: Arm) -> str | None:
    return next((key for key in _REBOOTING if getattr(arm, key)), None)


def machine_of_arm(arm: Arm, survey: Survey) -> Survey:
    return next((other for other in survey.others if other.uri == arm.machine), survey)


def find_obstacle(arm: Arm, survey: Survey, with_driver: bool) -> Obstacle | None:
    machine, plain = machine_of_arm(arm, survey), Arm(name="")
    name = name_machine(machine.uri)
    if arm.virt == "metal" and machine.is_guest:
        return Obstacle("virt", f"{name} is a virtual machine", "Remove it, to measure that.")
    if arm.virt not in ("machine", "metal"):
        return Obstacle("virt", f"arms run on {name} itself, and not in guests", _FOR_GUESTS)
    if key := next((x for x in _OF_GUESTS if getattr(arm, x) != getattr(plain, x)), None):
        return Obstacle(
            key, f"arms run on {name} itself, whose hardware stays as it is", _FOR_GUESTS
        )
    if key := next((x for x in ("copies", "neighbours", "switch") if getattr(arm, x)), None):
        return Obstacle(key, f"arms run on {name} itself, and not in guests", _FOR_GUESTS)
    if key := next((x for x in ("host_cmdline", "host_kernel") if getattr(arm, x)), None):
        return Obstacle(key, f"the arm is {name} itself", f"Write `{key[5:]}` instead.")
    if arm.hash_key and not (with_driver and survey.driver):
        problem = "the key acts only on load that comes from another machine"
        return Obstacle("hash_key", problem, "Add --driver ssh://HOST, or remove it.")
    key = find_reboot_key(arm)
    if key and (why := why_no_reboots(machine)):
        return Obstacle(key, f"this takes a reboot, and {why[0]}", why[1])
    return _find_boot_obstacle(arm, machine) or _find_size_obstacle(
        arm, machine, with_driver and not survey.driver
    )


def why_no_reboots(machine: Survey) -> tuple[str, str] | None:
    assert machine.platform
    if machine.why_no_reboots or machine.platform.free_boot >= _LEAST_IN_BOOT:
        return machine.why_no_reboots
    return f"{name_machine(machine.uri)} has a full /boot", "Remove an old kernel there."


def _find_boot_obstacle(arm: Arm, machine: Survey) -> Obstacle | None:
    assert machine.platform
    name = name_machine(machine.uri)
    if arm.kernel and machine.platform.secure_boot:
        problem = f"{name} has Secure Boot on, which lets it boot only its own kernels"
        return Obstacle(
            "kernel", problem, "Switch it off in the firmware. `cmdline` works with it."
        )
    if machine.platform.selinux and any(map(_stops_selinux, kernel_words(arm.cmdline))):
        problem = f"after a boot without SELinux, {name} would label all its files anew"
        return Obstacle("cmdline", problem, "Measure that in guests, or write enforcing=0.")
    if arm.microcode == DEBIAN:
        hint = "Leave the key out for the machine's own package, or give the path of a .deb."
        return Obstacle("microcode", "only the appliance carries Debian's microcode", hint)
    if arm.microcode and arm.machine:
        hint = "Give each machine with --connect instead."
        return Obstacle("microcode", "microcode is for one machine at a time", hint)
    if "nosmt" in find_smt_switches(arm.cmdline) and threads_per_core(machine.cores) == 1:
        return Obstacle("cmdline", f"{name} has no SMT to switch off", "Remove nosmt.")
    return None


def _stops_selinux(word: Word) -> bool:
    return word.bare == "selinux=0" or (
        word.name in ("security", "lsm") and "selinux" not in word.bare
    )


def _find_size_obstacle(arm: Arm, machine: Survey, beside_driver: bool) -> Obstacle | None:
    assert machine.platform
    name, cpus = name_machine(machine.uri), machine.facts.cpus or 1
    if (arm.vcpus or 0) > cpus:
        return Obstacle("vcpus", f"{name} has only {cpus} CPUs", f"Use {cpus} or fewer.")
    if (arm.memory or 0) > machine.free_memory:
        problem = f"{name} has {format_size(machine.free_memory)} available"
        return Obstacle("memory", problem, "Remove it: the arm then has all there is.")
    if arm.memory and not machine.platform.can_limit_memory:
        return Obstacle("memory", f"{name} lacks cgroup v2's memory controller", "Remove it.")
    if find_smt_switches(arm.cmdline) and (beside_driver or (arm.vcpus or cpus) < cpus):
        problem = "what SMT is worth shows only in an arm that has the whole machine"
        return Obstacle(
            "cmdline", problem, "Remove `vcpus`. For a server, add --driver ssh://HOST."
        )
    return None
