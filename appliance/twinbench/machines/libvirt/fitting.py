"""What a plan leaves open, settled for one libvirt host. Its survey is all that this needs."""

from collections.abc import Sequence

from twinbench.errors import RefusedError
from twinbench.machines.address import is_system
from twinbench.machines.libvirt.filling import count_bytes, fill_host
from twinbench.machines.libvirt.memory import Needs, add_memory
from twinbench.machines.libvirt.obstacles import refuse_storage
from twinbench.machines.libvirt.sizing import packs_cores, place_arms, size_arms, warn_of_placement
from twinbench.machines.libvirt.switch_obstacles import refuse_same_switch
from twinbench.machines.libvirt.uplink import refuse_uplink
from twinbench.machines.protocols import Fit
from twinbench.machines.set_up import LEFT_BRIDGES, SOCKET_LINK
from twinbench.machines.ssh.network import choose_card, fit_driver
from twinbench.model.host import HostSetup, Survey
from twinbench.model.placement import Placement
from twinbench.plan.host_settings import touches_host
from twinbench.plan.model import Arm, Plan, Virt
from twinbench.verify.xen import host_provides
from twinbench.workloads.definition import OWN_SOFTWARE
from twinbench.workloads.points import Point

_GIB = 1 << 30
_BOOT_SECONDS = {"lean": 10, "xen-pv": 100, "xen-pvh": 110, "xen-hvm": 170, "own image": 70}


def fit_plan(plan: Plan, points: Sequence[Point], survey: Survey) -> Fit:
    if own := next((x.workload for x in points if x.definition.image == OWN_SOFTWARE), None):
        problem = f"{own} uses a machine's own software, and guests have only the image's."
        raise RefusedError(problem, "Run it with --connect ssh://HOST.", plan.source)
    refuse_same_switch(plan)
    by_boot = any(_needs_reboot(arm, survey) for arm in plan.arms)
    emulated = survey.emulates(plan)
    roomy = survey.accelerator != "qemu" and survey.free_memory > (len(plan.arms) + 1) * 4 * _GIB
    memory = max((1 + roomy) * _GIB, *(point.definition.memory or 0 for point in points))
    page = max(arm.hugepages or 1 for arm in plan.arms)
    needs_hvm = survey.xen and any(arm.devices == "emulated" for arm in plan.arms)
    best: Virt = "xen-hvm" if needs_hvm else _best_virt(survey)
    arms = tuple(
        arm.changed(
            virt=best if arm.virt == "auto" else arm.virt,
            # A Xen host was found to run that way already, and its own state is recorded.
            xen_cmdline="" if survey.xen and not by_boot else arm.xen_cmdline,
            memory=arm.memory or -(-memory // page) * page,
        )
        for arm in plan.arms
    )
    arms = size_arms(arms, survey, emulated)
    nested = survey.accelerator != "xen" and any(arm.virt.startswith("xen") for arm in arms)
    driver = _fit_driver(points, survey)
    outside = survey.driver if driver else None
    guest = None if outside else driver

    def find_needs(placement: Placement, one_by_one: bool) -> Needs:
        return add_memory(arms, placement, one_by_one or by_boot, guest, nested)

    filling = fill_host(
        arms, survey, packs_cores(plan.arms, survey), bool(guest), find_needs, plan.source
    )
    needs = find_needs(filling.draft, filling.one_by_one)
    placement = place_arms(arms, survey, filling.draft, needs, plan.source)
    host = _set_up_host(arms, survey, by_boot, nested, placement)
    host = host.changed(in_turns=filling.one_by_one and not by_boot)
    if guest:
        copies = placement.most_copies(arms)
        driver = guest.changed(vcpus=len(placement.driver_cpus(0, copies)))
    if outside:
        refuse_uplink(survey, nested)
        driver, machine = fit_driver(outside, choose_card(outside), [survey])
        host = host.changed(link="network", driver=machine, uplink=survey.uplink)
    refuse_storage(plan, points, survey)
    warnings = [*filling.warnings, *warn_of_placement(arms, placement)]
    if driver and host.accelerator == "kvm" and host.link == "udp":
        warnings.append(SOCKET_LINK)
    if survey.left_bridges:
        warnings.append(LEFT_BRIDGES)
    return Fit(
        plan=plan.changed(arms=arms),
        driver=driver,
        host=host,
        memory=count_bytes(needs, survey),
        boot_seconds={arm.name: _BOOT_SECONDS[_kind_of_boot(arm, host)] for arm in arms},
        image_layers={"xen"} if nested else set(),
        warnings=warnings,
    )


def disk_size(points: Sequence[Point]) -> int:
    """Of each arm's disk for storage trials: room for every workload, and for the file system."""
    wanted = sum({point.workload: point.definition.disk or 0 for point in points}.values())
    return ((wanted * 21 // 20 >> 20) + 256) << 20 if wanted else 0


def _needs_reboot(arm: Arm, survey: Survey) -> bool:
    return touches_host(arm) or bool(survey.xen and not host_provides(survey.xen, arm.xen_cmdline))


def _set_up_host(
    arms: Sequence[Arm], survey: Survey, by_boot: bool, nested: bool, placement: Placement
) -> HostSetup:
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
        nested=nested,
        host_is_guest=survey.is_guest,
        link="bridge" if privileged or metal or any(arm.switch for arm in arms) else "udp",
        placement=placement,
        versions=survey.versions,
        xen=survey.xen,
        by_boot=by_boot,
        topoext="topoext" in (survey.facts.cpu_flags or ()),
        facts=survey.facts if survey.remote else None,
    )


def _fit_driver(points: Sequence[Point], survey: Survey) -> Arm | None:
    needs = [point.definition.memory or _GIB for point in points if point.definition.needs_driver]
    if not needs:
        return None
    return Arm(
        name="driver",
        # The driver should be as fast as it can be, and the same for every arm.
        cmdline="mitigations=off",
        virt=_best_virt(survey),
        memory=max(*needs, _GIB),
    )


def _kind_of_boot(arm: Arm, host: HostSetup) -> str:
    return "own image" if arm.image else arm.virt if host.nested and "xen" in arm.virt else "lean"


def _best_virt(survey: Survey) -> Virt:
    if survey.accelerator == "xen":
        return "xen-pvh" if "xen-pvh" in survey.virts else "xen-pv"
    return "kvm" if survey.accelerator == "kvm" else "qemu"
