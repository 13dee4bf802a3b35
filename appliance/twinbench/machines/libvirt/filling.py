"""How much of a host a plan's guests take, and whether its memory holds all arms at once."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

from twinbench.errors import RefusedError
from twinbench.host.placement import count_fillable, place, threads_per_core
from twinbench.machines.libvirt.memory import Needs
from twinbench.machines.libvirt.sizing import count_cores, find_shortfalls
from twinbench.model.host import Survey
from twinbench.model.placement import Placement
from twinbench.plan.copies import fills_host
from twinbench.plan.model import Arm
from twinbench.plan.siblings import lacks_host_threads

_FULL = 0.9  # of the free memory. The rest is for the host's own cache and tables

FindNeeds = Callable[[Placement, bool], Needs]
"""Told also whether the arms are up one by one."""


class Filling(NamedTuple):
    draft: Placement
    one_by_one: bool  # for want of memory
    warnings: list[str]


def fill_host(
    arms: Sequence[Arm],
    host: Survey,
    packed: bool,
    with_driver: bool,
    find_needs: FindNeeds,
    source: str,
) -> Filling:
    """`with_driver`: on this host, where a copy's driver needs as many cores as the copy."""
    least, per_core = count_cores(arms, host, packed)
    measured, _ = count_cores([arm.changed(neighbours=None) for arm in arms], host, packed)
    most, driving, fills, step = least, 2 * measured, any(map(fills_host, arms)), 1
    if any(arm.copies == "fill" for arm in arms):
        step = _count_common_cores(arms, host, per_core if packed else None, source)
        least = min(math.ceil(least / step) * step, len(host.cores))
        most = max(count_fillable(host.cores) // (1 + with_driver) // step * step, least)
        driving = len(host.cores)
    elif fills:  # QEMU's threads keep a core, as they have one in an arm without neighbours
        most = max(count_fillable(host.cores) - measured * with_driver - 1, least)
        driving = measured

    def draft(cores: int) -> Placement:
        found = place(host, cores, per_core, driving * with_driver).changed(packed=packed)
        if host.accelerator == "qemu":  # whose guests with several vCPUs crash now and then
            return found.changed(driver=found.driver[: found.most_copies(arms)])
        return found

    def fits(placement: Placement, one_by_one: bool) -> bool:
        needs = find_needs(placement, one_by_one)
        nodes = tuple(node.number for node in host.nodes)
        lacks_pages = any(size for size, _ in find_shortfalls(host, nodes, needs))
        return not lacks_pages and count_bytes(needs, host) <= host.free_memory * (
            _FULL if fills else 1
        )

    cores = next((count for count in range(most, least, -step) if fits(draft(count), True)), least)
    found = draft(cores)
    warning = (
        f"Memory holds guests for only {cores} of the {most} cores that they could fill. "
        "The arm that needs most decides for all: give it less `memory` or more `vcpus`."
    )
    # Huge pages that hold no arm at all are asked for in the number that holds them all.
    too_large = count_bytes(find_needs(found, False), host) > host.free_memory
    in_turns = too_large or (fits(found, True) and not fits(found, False))
    return Filling(found, in_turns, [warning] * (cores < most))


def count_bytes(needs: Needs, host: Survey) -> int:
    """Of ordinary memory, out of which the appliance also reserves its huge pages."""
    return sum(needs.values()) if host.appliance else needs[None]


def _count_common_cores(arms: Sequence[Arm], host: Survey, packed: int | None, source: str) -> int:
    """The fewest that each arm fills with whole guests. An idle core would count as its loss."""
    siblings, sizes = threads_per_core(host.cores), set()
    for arm in (arm for arm in arms if arm.copies == "fill"):
        used = 1 if lacks_host_threads(arm, bool(host.xen)) else packed or arm.threads or 1
        sizes.add(Fraction(arm.vcpus or 1, min(used, siblings)))
    if len(sizes) == 1:
        return 1
    count = math.lcm(*(size.numerator for size in sizes))
    if count > len(host.cores):
        problem = f"to fill the same cores with whole guests, the arms need {count} of them"
        raise RefusedError(
            f"{problem}.", "Use fewer `vcpus`, or sizes that divide each other.", source
        )
    return count
