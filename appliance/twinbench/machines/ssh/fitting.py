"""What a plan leaves open, settled for the machines that its arms run on."""

import math
from collections.abc import Sequence

from twinbench.errors import RefusedError
from twinbench.host.placement import default_vcpus, place, place_on_all, threads_per_core
from twinbench.machines.protocols import Fit
from twinbench.machines.ssh.network import choose_card, fit_driver, list_ends, set_up
from twinbench.machines.ssh.obstacles import find_reboot_key, machine_of_arm, why_no_reboots
from twinbench.machines.ssh.refusals import (
    SECOND_MACHINE,
    refuse_own_services,
    refuse_plan,
    uses_own_software,
)
from twinbench.model.host import HostSetup, MachineSetup, Survey
from twinbench.model.placement import Placement
from twinbench.plan.model import Arm, Plan
from twinbench.plan.ssh_address import name_machine
from twinbench.workloads.points import Point

_SANDBOX_SECONDS = 15


def fit_plan(plan: Plan, points: Sequence[Point], survey: Survey) -> Fit:
    machines = {x.uri: x for x in (machine_of_arm(arm, survey) for arm in plan.arms)}
    hosts = list(machines.values())
    driven = any(point.definition.needs_driver for point in points)
    outside = survey.driver if driven else None
    beside = driven and not outside
    refuse_plan(plan, points, survey, hosts, beside)
    arms = tuple(_size(arm, machine_of_arm(arm, survey), beside) for arm in plan.arms)
    refuse_own_services(arms, points, plan.source)
    shares = {uri: [x for x in arms if x.machine in (None, uri)] for uri in machines}
    by_boot = _takes_reboots(shares, machines, points, bool(outside), plan.source)
    placements = {uri: _place(shares[uri], machines[uri], beside, plan.source) for uri in machines}
    first, driving = hosts[0], None
    driver = Arm(name="driver", virt="machine", vcpus=len(placements[first.uri].driver))
    if outside:
        driver, driving = fit_driver(outside, choose_card(outside, list_ends(first)), hosts)
    host = HostSetup(
        uri=first.uri,
        hostname=first.hostname,
        cpu_model=first.cpu_model,
        accelerator="ssh",
        why_emulated=" ".join(filter(None, (x.why_no_kvm for x in hosts))) or None,
        host_is_guest=any(x.is_guest for x in hosts),
        link="network" if outside else "veth",
        placement=placements[first.uri],
        by_boot=by_boot,
        storage=_describe_storage(hosts) if any(x.definition.disk for x in points) else None,
        facts=first.facts,
        machines=tuple(_set_up(x, placements[x.uri], driving) for x in hosts),
        driver=driving,
    )
    return Fit(
        plan=plan.changed(arms=arms),
        driver=driver if driven else None,
        host=host,
        memory=0,  # each machine's was checked against its own
        boot_seconds=dict.fromkeys((arm.name for arm in arms), _SANDBOX_SECONDS),
        image_layers=set(),
        warnings=[],
    )


def _set_up(machine: Survey, placement: Placement, driving: MachineSetup | None) -> MachineSetup:
    card = choose_card(machine, [driving.card]) if driving and driving.card else None
    return set_up(machine, placement, card)


def _size(arm: Arm, machine: Survey, beside_driver: bool) -> Arm:
    """It has the whole machine, unless the driver needs some of it."""
    threads = threads_per_core(machine.cores)
    usual = default_vcpus(machine.cores, threads) if beside_driver else machine.facts.cpus
    return arm.changed(virt="machine", vcpus=arm.vcpus or usual, threads=threads)


def _place(arms: Sequence[Arm], machine: Survey, beside_driver: bool, source: str) -> Placement:
    most, threads = max(arm.vcpus or 1 for arm in arms), threads_per_core(machine.cores)
    count = math.ceil(most / threads)
    if beside_driver and count >= len(machine.cores):
        problem = f"{name_machine(machine.uri)} has no core left for the load generator."
        raise RefusedError(problem, SECOND_MACHINE, source)
    if most == machine.facts.cpus:
        return place_on_all(machine)
    placement = place(machine, count, threads, None if beside_driver else 0)
    if len(set(placement.arms)) < most or len({*placement.arms} & {*placement.isolated}) > 1:
        problem = f"{name_machine(machine.uri)} has no {most} CPUs that share work evenly."
        raise RefusedError(problem, "Change `vcpus`, or give the arm the whole machine.", source)
    return placement.changed(emulator=(), controller=())


def _takes_reboots(
    shares: dict[str, list[Arm]],
    machines: dict[str, Survey],
    points: Sequence[Point],
    outside: bool,
    source: str,
) -> bool:
    """Arms that share a machine take turns trial by trial only if they can be kept apart."""
    same_ports = (outside or uses_own_software(points)) and any(x.definition.server for x in points)
    needed = any(find_reboot_key(arm) for arms in shares.values() for arm in arms) or any(
        len(shares[uri]) > 1 and (same_ports or not (x.platform and x.platform.can_pause))
        for uri, x in machines.items()
    )
    for machine in machines.values() if needed else ():
        if why := why_no_reboots(machine):
            raise RefusedError(f"its arms take turns by reboot, and {why[0]}.", why[1], source)
    return needed


def _describe_storage(hosts: Sequence[Survey]) -> str:
    return ", ".join(dict.fromkeys(x.platform.file_system for x in hosts if x.platform))
