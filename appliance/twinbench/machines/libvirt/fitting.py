"""What a plan leaves open, settled for one libvirt host. Its survey is all that this needs."""

from collections.abc import Sequence

from twinbench.host.placement import default_vcpus, place, threads_per_core
from twinbench.machines.address import is_system
from twinbench.machines.protocols import Fit
from twinbench.model.host import HostSetup, Survey
from twinbench.plan.host_settings import HostSettings, touches_host
from twinbench.plan.model import Arm, Plan, Virt
from twinbench.verify.xen import host_provides
from twinbench.workloads.points import Point

_GIB = 1 << 30
_QEMU_MEMORY = 128 << 20  # for each guest, beyond the guest's own
_BOOT_SECONDS = {"lean": 10, "xen-pv": 100, "xen-pvh": 110, "xen-hvm": 170, "own image": 70}
DOM0_MIB = 768


_XEN_MIB = 320  # Xen itself, its paging pools and an HVM domain's device model


def outer_memory(arms: Sequence[Arm]) -> int:
    """Every Xen arm of a plan gets the same outer machine."""
    largest = max(arm.memory or 0 for arm in arms if arm.virt.startswith("xen"))
    return largest + largest // 50 + ((DOM0_MIB + _XEN_MIB) << 20)


def fit_plan(plan: Plan, points: Sequence[Point], survey: Survey) -> Fit:
    by_boot = any(_needs_reboot(arm, survey) for arm in plan.arms)
    # nosmt costs nothing to a guest whose sibling threads were idle anyway.
    smt_off = any(HostSettings.of(arm, bool(survey.xen)).smt_off for arm in plan.arms)
    per_core = threads_per_core(survey.cores) if smt_off else 1
    vcpus = per_core * (1 if survey.emulates(plan) else default_vcpus(survey.cores))
    roomy = survey.accelerator != "qemu" and survey.free_memory > (len(plan.arms) + 1) * 4 * _GIB
    memory = max((1 + roomy) * _GIB, *(point.definition.memory or 0 for point in points))
    arms = tuple(
        arm.changed(
            virt=_best_virt(survey) if arm.virt == "auto" else arm.virt,
            # A Xen host was found to run that way already, and its own state is recorded.
            xen_cmdline="" if survey.xen and not by_boot else arm.xen_cmdline,
            vcpus=arm.vcpus or vcpus,
            memory=arm.memory or memory,
        )
        for arm in plan.arms
    )
    host = _set_up_host(arms, survey, by_boot, per_core)
    driver = _fit_driver(points, host, survey)
    cached = host.accelerator == "xen" and disk_size(points)
    warning = "libvirt's Xen driver cannot bypass dom0's page cache for storage trials."
    return Fit(
        plan=plan.changed(arms=arms),
        driver=driver,
        host=host,
        memory=_add_memory(arms, driver, host),
        boot_seconds={arm.name: _BOOT_SECONDS[_kind_of_boot(arm, host)] for arm in arms},
        image_layers={"xen"} if host.nested else set(),
        warnings=[warning] if cached else [],
    )


def disk_size(points: Sequence[Point]) -> int:
    """Of each arm's disk for storage trials: room for every workload, and for the file system."""
    wanted = sum({point.workload: point.definition.disk or 0 for point in points}.values())
    return ((wanted * 21 // 20 >> 20) + 256) << 20 if wanted else 0


def _needs_reboot(arm: Arm, survey: Survey) -> bool:
    return touches_host(arm) or bool(survey.xen and not host_provides(survey.xen, arm.xen_cmdline))


def _set_up_host(arms: Sequence[Arm], survey: Survey, by_boot: bool, per_core: int) -> HostSetup:
    why_emulated = survey.why_no_kvm
    if asking := [arm.name for arm in arms if arm.virt == "qemu"]:
        why_emulated = why_emulated or f"Emulation was asked for by: {', '.join(asking)}."
    privileged = is_system(survey.uri) and survey.accelerator != "qemu"
    metal = any(arm.virt == "metal" for arm in arms)  # it can join nothing but a bridge
    return HostSetup(
        uri=survey.uri,
        hostname=survey.hostname,
        cpu_model=survey.cpu_model,
        accelerator=survey.accelerator,
        why_emulated=why_emulated,
        nested=survey.accelerator != "xen" and any(arm.virt.startswith("xen") for arm in arms),
        host_is_guest=survey.is_guest,
        link="bridge" if privileged or metal else "udp",
        placement=place(survey.cores, max(arm.vcpus or 1 for arm in arms), per_core),
        versions=survey.versions,
        xen=survey.xen,
        by_boot=by_boot,
        facts=survey.facts,
    )


def _fit_driver(points: Sequence[Point], host: HostSetup, survey: Survey) -> Arm | None:
    needs = [point.definition.memory or _GIB for point in points if point.definition.needs_driver]
    if not needs:
        return None
    return Arm(
        name="driver",
        # The driver should be as fast as it can be, and the same for every arm.
        cmdline="mitigations=off",
        virt=_best_virt(survey),
        vcpus=len(host.placement.driver),
        memory=max(*needs, _GIB),
    )


def _add_memory(arms: Sequence[Arm], driver: Arm | None, host: HostSetup) -> int:
    together = [max(arms, key=lambda arm: arm.memory or 0)] if host.by_boot else arms
    return sum(
        _QEMU_MEMORY + (outer_memory(arms) if host.nested and "xen" in x.virt else x.memory or 0)
        for x in (*together, *filter(None, [driver]))
    )


def _kind_of_boot(arm: Arm, host: HostSetup) -> str:
    return "own image" if arm.image else arm.virt if host.nested and "xen" in arm.virt else "lean"


def _best_virt(survey: Survey) -> Virt:
    if survey.accelerator == "xen":
        return "xen-pvh" if "xen-pvh" in survey.virts else "xen-pv"
    return survey.accelerator
