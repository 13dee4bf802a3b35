"""What plans with copies or neighbours need settled for one host."""

from collections.abc import Mapping, Sequence

from twinbench.host.placement import threads_per_core
from twinbench.model.host import Survey
from twinbench.plan.host_settings import HostSettings
from twinbench.plan.model import Arm, Plan
from twinbench.workloads.host_metrics import ENERGY, without_energy
from twinbench.workloads.points import Point

_FILLED = (
    "The arms differ in SMT, so each fills the host with guests, and their totals are compared. "
    "For one guest, write copies = 1."
)
_ROOT_ONLY = (
    "Energy is left out, since only root may read this host's counters. To include it: "
    "`sudo chmod a+r /sys/class/powercap/intel-rapl:*/energy_uj`, on a host that you share with "
    "nobody, since those counters are a side channel."
)


def fill_for_smt(plan: Plan, running: Sequence[Arm], host: Survey) -> tuple[Plan, list[str]]:
    """What SMT is worth shows only on a full host. A bill's lines are all of one guest.

    `running` are the arms that this host and scale keep. Guests of one vCPU keep every thread busy
    even if the workload has only one.
    """
    settings = {HostSettings.of(arm, bool(host.xen)).smt_off for arm in running}
    chosen = any(x.copies or x.neighbours or x.virt in ("metal", "machine") for x in running)
    if len(settings) < 2 or chosen or plan.bill or threads_per_core(host.cores) == 1:
        return plan, []
    size = {} if any(arm.vcpus or arm.threads for arm in running) else {"vcpus": 1}
    arms = (arm.changed(copies="fill", **size) if arm in running else arm for arm in plan.arms)
    return plan.changed(arms=tuple(arms)), [_FILLED]


def as_needs(neighbours: Mapping[str, Point]) -> list[Point]:
    """What their guests must have. A back end runs inside them, and so asks for no driver."""
    return [x.changed(definition=x.definition.changed(backend=None)) for x in neighbours.values()]


def name_neighbours(plan: Plan, neighbours: Mapping[str, Point]) -> Plan:
    """Reports show an arm's keys, and of a workload only its name and parameters."""

    def shorten(arm: Arm) -> Arm:
        if not arm.neighbours:
            return arm
        entry = arm.neighbours.workload.changed(settings=dict(neighbours[arm.name].params))
        return arm.changed(neighbours=arm.neighbours.changed(workload=entry))

    return plan.changed(arms=tuple(map(shorten, plan.arms)))


def fit_energy(points: Sequence[Point], host: Survey) -> tuple[tuple[Point, ...], list[str]]:
    if host.energy == "readable" or all(ENERGY not in x.definition.metrics for x in points):
        return tuple(points), []
    without = tuple(point.changed(definition=without_energy(point.definition)) for point in points)
    return without, [_ROOT_ONLY] * (host.energy == "root only")
