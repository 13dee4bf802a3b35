"""A plan's arms fitted to one host: their types and sizes are settled, or they are refused."""

from collections.abc import Sequence

from twinbench.errors import PlanError, RefusedError
from twinbench.host.placement import default_vcpus, place, threads_per_core
from twinbench.machines.libvirt.connection import is_system
from twinbench.machines.libvirt.nested_xen import outer_memory
from twinbench.machines.libvirt.obstacles import find_obstacle
from twinbench.machines.libvirt.survey import Survey
from twinbench.model.host import HostSetup
from twinbench.plan.comparisons import without_arms
from twinbench.plan.host_settings import switches_smt_off
from twinbench.plan.model import Arm, Plan, Virt
from twinbench.plan.units import format_size
from twinbench.planning.host_arms import needs_reboot
from twinbench.workloads.points import Point

_GIB = 1 << 30
_QEMU_MEMORY = 128 << 20  # for each guest, beyond the guest's own


def fit_arms(plan: Plan, points: Sequence[Point], host: Survey) -> tuple[Plan, list[str]]:
    """The plan with every arm's virt, vcpus and memory set, and what was left out of it."""
    warnings, left_out = [], []
    with_driver = any(point.definition.needs_driver for point in points)
    for arm in plan.arms:
        if obstacle := find_obstacle(arm, host, with_driver):
            key, problem, hint = obstacle
            if not arm.optional:
                raise PlanError(plan.source, f"arms.{arm.name}.{key}", problem, hint)
            left_out.append(arm.name)
            warnings.append(f"Arm {arm.name} is left out: {problem}.")
    plan = without_arms(plan, left_out) if left_out else plan

    least = max(point.definition.memory or 0 for point in points)
    for arm in plan.arms:
        if arm.memory and arm.memory < least:
            problem = f"the workloads need at least {format_size(least)}"
            raise PlanError(plan.source, f"arms.{arm.name}.memory", problem, "Give it more.")
    roomy = host.accelerator != "qemu" and host.free_memory > (len(plan.arms) + 1) * 4 * _GIB
    vcpus = 1 if is_emulated(plan, host) else default_vcpus(host.cores)
    vcpus *= _vcpus_per_core(plan, host)
    shared_xen = host.xen and not _is_by_boot(plan, host)
    arms = [
        arm.model_copy(
            update={
                "virt": _best_virt(host) if arm.virt == "auto" else arm.virt,
                # A Xen host was found to run that way already, and its own state is recorded.
                "xen_cmdline": "" if shared_xen else arm.xen_cmdline,
                "vcpus": arm.vcpus or vcpus,
                "memory": arm.memory or max(least, 2 * _GIB if roomy else _GIB),
            }
        )
        for arm in plan.arms
    ]
    return plan.model_copy(update={"arms": tuple(arms)}), warnings


def is_emulated(plan: Plan, host: Survey) -> bool:
    return host.accelerator == "qemu" or any(arm.virt == "qemu" for arm in plan.arms)


def _is_by_boot(plan: Plan, host: Survey) -> bool:
    return any(needs_reboot(arm, host) for arm in plan.arms)


def _vcpus_per_core(plan: Plan, host: Survey) -> int:
    """nosmt costs nothing to a guest whose sibling threads were idle anyway."""
    return threads_per_core(host.cores) if any(map(switches_smt_off, plan.arms)) else 1


def fit_host(plan: Plan, host: Survey) -> HostSetup:
    why_emulated = host.why_no_kvm
    if asking := [arm.name for arm in plan.arms if arm.virt == "qemu"]:
        why_emulated = why_emulated or f"Emulation was asked for by: {', '.join(asking)}."
    privileged = is_system(host.uri) and host.accelerator != "qemu"
    metal = any(arm.virt == "metal" for arm in plan.arms)  # it can join nothing but a bridge
    vcpus = max(arm.vcpus or 1 for arm in plan.arms)
    return HostSetup(
        uri=host.uri,
        hostname=host.hostname,
        cpu_model=host.cpu_model,
        accelerator=host.accelerator,
        why_emulated=why_emulated,
        nested=host.accelerator != "xen" and any(arm.virt.startswith("xen") for arm in plan.arms),
        host_is_guest=host.is_guest,
        link="bridge" if privileged or metal else "udp",
        placement=place(host.cores, vcpus, _vcpus_per_core(plan, host)),
        versions=host.versions,
        xen=host.xen,
        by_boot=_is_by_boot(plan, host),
        facts=host.facts,
    )


def fit_driver(points: Sequence[Point], bench: HostSetup, host: Survey) -> Arm | None:
    needs = [point.definition.memory or _GIB for point in points if point.definition.needs_driver]
    if not needs:
        return None
    return Arm(
        name="driver",
        # The driver should be as fast as it can be, and the same for every arm.
        cmdline="mitigations=off",
        virt=_best_virt(host),
        vcpus=len(bench.placement.driver),
        memory=max(*needs, _GIB),
    )


def disk_size(points: Sequence[Point]) -> int:
    """Of each arm's disk for storage trials: room for every workload, and for the file system."""
    wanted = sum({point.workload: point.definition.disk or 0 for point in points}.values())
    return ((wanted * 21 // 20 >> 20) + 256) << 20 if wanted else 0


def refuse_oversize(plan: Plan, driver: Arm | None, bench: HostSetup, host: Survey) -> None:
    """Guests are up at once, and one that swaps measures the swap."""
    arms = [max(plan.arms, key=lambda arm: arm.memory or 0)] if bench.by_boot else plan.arms
    needed = sum(
        _QEMU_MEMORY
        + (outer_memory(plan.arms) if bench.nested and "xen" in arm.virt else arm.memory or 0)
        for arm in (*arms, *filter(None, [driver]))
    )
    if needed > host.free_memory:
        raise RefusedError(
            f"{plan.source}: its guests need {format_size(needed)} of memory together, "
            f"and the host has {format_size(host.free_memory)} available.",
            "Give the arms less `memory`, use fewer arms, or free some.",
        )


def _best_virt(host: Survey) -> Virt:
    if host.accelerator == "xen":
        return "xen-pvh" if "xen-pvh" in host.virts else "xen-pv"
    return host.accelerator
