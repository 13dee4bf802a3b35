"""What keeps machines from running a plan as a whole."""

from collections.abc import Sequence
from itertools import combinations

from twinbench.errors import PlanError, RefusedError
from twinbench.machines.ssh.cmdline import join_cmdlines
from twinbench.machines.ssh.obstacles import machine_of_arm
from twinbench.model.host import Survey
from twinbench.plan.model import Arm, Plan
from twinbench.plan.ssh_address import name_machine
from twinbench.plan.units import format_size
from twinbench.workloads.definition import OWN_SOFTWARE
from twinbench.workloads.points import Point

_IN_RAM = ("tmpfs", "ramfs", "overlay")
_SPARE_DISK = 4 << 30  # beside storage trials: for the image, and for what other trials write
SECOND_MACHINE = "Take the load from another machine: --driver ssh://HOST."


def uses_own_software(points: Sequence[Point]) -> bool:
    return any(point.definition.image == OWN_SOFTWARE for point in points)


def refuse_plan(
    plan: Plan, points: Sequence[Point], survey: Survey, hosts: Sequence[Survey], beside: bool
) -> None:
    if survey.uplink:
        hint = "Name a machine's card in its address: ssh://HOST?card=NAME."
        raise RefusedError("--link is for the guests of a libvirt host.", hint)
    if len({host.facts.boot_id for host in hosts}) < len(hosts):
        problem = "two of its arms name one machine by different addresses."
        raise RefusedError(problem, "Write both alike, or name another machine.", plan.source)
    if beside and hosts[1:]:
        problem = "arms on different machines need the same load generator."
        raise RefusedError(problem, SECOND_MACHINE, plan.source)
    if len({uses_own_software([point]) for point in points}) > 1:
        problem = "some of its workloads use the machine's own software, and others the image's."
        raise RefusedError(problem, "Put them in two plans.", plan.source)
    if uses_own_software(points) and len({arm.setup is None for arm in plan.arms}) > 1:
        problem = (
            "with the machine's own software, what one arm's `setup` writes stays for the next."
        )
        raise RefusedError(
            problem, "Give every arm a `setup` that sets its own state.", plan.source
        )
    for host in hosts:
        _refuse_machine(host, plan, points, bool(survey.driver))
    for pair in plan.comparisons:
        control, arm = plan.arm(pair.control), plan.arm(pair.arm)
        usual = machine_of_arm(arm, survey).facts.cmdline or ""
        words = [sorted(join_cmdlines(usual, each.cmdline)) for each in (control, arm)]
        differ = sorted(control.cmdline.split()) != sorted(arm.cmdline.split())
        if differ and words[0] == words[1] and control.machine == arm.machine:
            key = f"arms.{max(control, arm, key=lambda each: len(each.cmdline)).name}.cmdline"
            both = f"'{control.name}' and '{arm.name}' both"
            problem = f"the machine always boots with that, so {both} get it"
            raise PlanError(plan.source, key, problem, "Give the other arm the opposite setting.")


def refuse_own_services(arms: Sequence[Arm], points: Sequence[Point], source: str) -> None:
    """Any command may be a client of a service that the machine runs, outside the arms."""
    pairs = ((a, b) for a, b in combinations(arms, 2) if a.machine == b.machine)
    differ = any((a.vcpus, a.memory, a.env) != (b.vcpus, b.memory, b.env) for a, b in pairs)
    for point in points if differ and uses_own_software(points) else ():
        if not (point.definition.server and point.definition.server.start):
            problem = (
                f"{point.workload} starts no server, and the arms' `vcpus`, `memory` and `env` "
                "would not reach one that the machine runs."
            )
            hint = (
                "Start the service with `server.start`. Or let the arms differ in `setup`, "
                "or in `cmdline`, such as nr_cpus=2 or mem=4G."
            )
            raise RefusedError(problem, hint, source)


def _refuse_machine(host: Survey, plan: Plan, points: Sequence[Point], outside: bool) -> None:
    assert host.platform
    name, source = name_machine(host.uri), plan.source
    stored = sum({point.workload: point.definition.disk or 0 for point in points}.values())
    if stored and (need := stored * len(plan.arms) + _SPARE_DISK) > host.platform.free_disk:
        problem = f"its storage trials need {format_size(need)} free on {name}."
        raise RefusedError(
            problem, "Free some, or name another folder: ssh://HOST?folder=/PATH.", source
        )
    for point in points:
        if (point.definition.memory or 0) * 0.8 > (
            host.facts.memory or 0
        ):  # as a guest of that size
            problem = f"{name} has too little memory for {point.workload}."
            raise RefusedError(problem, "Give it more, or leave that workload out.", source)
        if point.definition.disk and host.platform.file_system in _IN_RAM:
            problem = f"{point.workload} measures a disk, and {host.platform.folder} is not on one."
            raise RefusedError(problem, "Name a folder that is: ssh://HOST?folder=/PATH.", source)
        if outside and point.params.get("bridge") == "ovs":
            problem = (
                f"{point.label} would take its address from the card that {name} is reached by."
            )
            raise RefusedError(problem, "Leave out --driver, or that setting.", source)
