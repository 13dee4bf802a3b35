"""Fitting a plan to the appliance, where arms may change the host itself."""

from collections.abc import Sequence

from twinbench.appliance.scratch import scratch_in_use
from twinbench.errors import RefusedError
from twinbench.host.appliance import is_appliance
from twinbench.host.facts import online_cpus
from twinbench.machines.libvirt.connection import connect
from twinbench.machines.libvirt.survey import Survey, survey_host
from twinbench.machines.metal.boot_menu import current_token
from twinbench.model.host import HostSetup, Placement
from twinbench.plan.host_settings import switches_smt_off, touches_host
from twinbench.plan.model import Arm, Cpu, Plan
from twinbench.verify.xen import host_provides
from twinbench.workloads.counters import judged_by_server_cpu
from twinbench.workloads.points import Point

BY_BOOT = (
    "The arms were interleaved by boot and not by trial: the host rebooted for each, in "
    "alternating order."
)
BY_SERVER_CPU = (
    "A host setting slows the driver too, so server workloads are judged by the server's CPU time "
    "per operation."
)


def needs_reboot(arm: Arm, host: Survey) -> bool:
    return touches_host(arm) or bool(host.xen and not host_provides(host.xen, arm.xen_cmdline))


def find_host_obstacle(arm: Arm, host: Survey) -> tuple[str, str, str] | None:
    """For an arm that touches the host: the key at fault, the problem and the next step."""
    metal = arm.virt == "metal"
    key = "virt" if metal else "host_cmdline" if arm.host_cmdline else "host_kernel"
    if host.why_no_reboots:
        cause, hint = host.why_no_reboots
        problem = f"this arm measures the host itself, which takes a reboot. {cause.rstrip('.')}"
        return key, problem, hint
    if metal and host.accelerator == "xen":
        return key, "under Xen no system runs on the bare host", "Switch the appliance to KVM."
    if metal and (arm.image or arm.hash_key or arm.cpu != Cpu()):
        key = "image" if arm.image else "hash_key" if arm.hash_key else "cpu"
        return key, "a metal arm has no virtual hardware to change", "Remove it."
    if metal and arm.kernel and arm.host_kernel:
        return "kernel", "on metal, kernel and host_kernel are the same thing", "Remove one."
    if switches_smt_off(arm) and all(len(core.cpus) == 1 for core in host.cores):
        return (
            key,
            "this host has no SMT to switch off",
            "Enable it in the firmware, or remove nosmt.",
        )
    return None


def refuse_on_appliance(plan: Plan, points: Sequence[Point]) -> None:
    if not is_appliance():
        return
    if current_token():
        raise RefusedError(
            "The host is running with an arm's settings, for a run that reboots it.",
            "Wait for that run, or stop it: the appliance then reboots into its usual settings.",
        )
    if not scratch_in_use() and (storing := [p.workload for p in points if p.definition.disk]):
        raise RefusedError(
            f"{plan.source}: {storing[0]} measures a disk, and the boot stick is never measured.",
            "Choose a scratch disk: `a` and then `s` in the TUI, or `twinbench appliance scratch`.",
        )


def adapt_points(points: Sequence[Point]) -> tuple[tuple[Point, ...], list[str]]:
    """The points as a run by boot judges them, and what its reader must be told."""
    adapted = tuple(
        point.model_copy(update={"definition": judged_by_server_cpu(point.definition)})
        for point in points
    )
    return adapted, [BY_BOOT, *([BY_SERVER_CPU] if adapted != tuple(points) else ())]


def bench_of_this_boot(bench: HostSetup) -> HostSetup:
    """With the Xen that is up now, and without the CPUs that nosmt took."""
    with connect(bench.uri) as connection:
        host = survey_host(connection, bench.uri)
    usable = {cpu for core in host.cores for cpu in core.cpus} if host.xen else online_cpus()
    left = {
        who: tuple(cpu for cpu in cpus if cpu in usable) or (max(usable),)
        for who, cpus in bench.placement
    }
    return bench.model_copy(update={"xen": host.xen, "placement": Placement(**left)})
