"""How many vCPUs and threads the arms get on one host, and where they and their memory go."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from twinbench.errors import PlanError, RefusedError
from twinbench.host.placement import default_vcpus, place, threads_per_core
from twinbench.machines.libvirt.memory import Needs
from twinbench.model.host import Survey
from twinbench.model.placement import Placement
from twinbench.plan.copies import fills_host, has_company
from twinbench.plan.host_settings import HostSettings
from twinbench.plan.model import Arm
from twinbench.plan.units import format_size
from twinbench.text import plural


def size_arms(arms: Sequence[Arm], host: Survey, emulated: bool) -> tuple[Arm, ...]:
    """Each gets the same number of vCPUs by default, with sibling threads like a fleet's."""
    siblings = threads_per_core(host.cores)
    per_core = siblings if _is_packed(arms, host) or not emulated else 1
    # Xen shows a guest no siblings, and the arms beside one should differ only in their type.
    if any(arm.virt.startswith("xen") for arm in arms):
        siblings, per_core = 1, per_core if _is_packed(arms, host) else 1
    asked = [arm.threads for arm in arms if arm.threads]
    least = min(per_core, *asked) if asked and not _is_packed(arms, host) else per_core
    vcpus = least if emulated else default_vcpus(host.cores, least)
    step = math.lcm(*asked)
    vcpus = math.ceil(vcpus / step) * step

    def size(arm: Arm) -> Arm:
        count = arm.vcpus or vcpus
        # One default for all, or arms of different sizes would differ in threads too.
        whole = all((each.vcpus or vcpus) % siblings == 0 for each in arms if not each.threads)
        threads = arm.threads or (min(siblings, per_core) if whole else 1)
        return arm.changed(vcpus=count, threads=threads)

    return tuple(map(size, arms))


def packs_cores(arms: Sequence[Arm], host: Survey) -> bool:
    """Of arms as the plan wrote them. A full host has no idle threads, unless they ask for that."""
    unasked = not any(arm.threads for arm in arms)
    return _is_packed(arms, host) or (unasked and any(map(fills_host, arms)))


def count_cores(arms: Sequence[Arm], host: Survey, packed: bool) -> tuple[int, int]:
    """Those of the largest arm, where "fill" is one guest, and the threads that it uses of each."""
    siblings = threads_per_core(host.cores)
    used = [siblings if packed else min(arm.threads or 1, siblings) for arm in arms]
    vcpus = [(arm.vcpus or 1) * _least_guests(arm) for arm in arms]
    count = max(math.ceil(asked / each) for asked, each in zip(vcpus, used, strict=True))
    large = sum(not core.small for core in host.cores)
    if count > large and siblings > 1:  # better on siblings than on small cores
        used = [siblings]
        count = max(large, math.ceil(max(vcpus) / siblings))
    return _with_enough_cpus(host, count, max(vcpus)), max(used)


def place_arms(
    arms: Sequence[Arm], host: Survey, draft: Placement, needs: Needs, source: str
) -> Placement:
    """With as many cores as the `draft`, which was made without regard to memory."""

    def has_room(nodes: tuple[int, ...]) -> bool:
        return not any(find_shortfalls(host, nodes, needs))

    packed, count = draft.packed, len(draft.arms) // draft.per_core
    placement = place(host, count, draft.per_core, len(draft.driver), has_room)
    copies = placement.changed(packed=packed).most_copies(arms)
    placement = placement.changed(
        packed=packed,
        own_helpers=copies > max(len(placement.emulator), 1),
        own_nodes=any(map(has_company, arms)) and _has_room_on_each_node(host, placement, needs),
    )
    if (crowded := _find_crowded(arms, placement)) and len({arm.threads for arm in arms}) > 1:
        why = "another arm switches SMT off" if packed else "this host has too few cores"
        problem = f"its vCPUs would share cores like the other arms', since {why}"
        hint = "Compare `threads` in a plan of its own, with no more `vcpus` than there are cores."
        raise PlanError(source, f"arms.{crowded[0]}.threads", problem, hint)
    home = _find_home(placement)
    for size, missing in find_shortfalls(host, home, needs):
        if size:
            raise RefusedError(*describe_lack_of_pages(host, home[-1], size, missing), source)
    return placement


def warn_of_placement(arms: Sequence[Arm], placement: Placement) -> Iterator[str]:
    """What is worse than it would be on a larger host, or with smaller arms."""
    ours = [core for core in placement.cores if set(core.cpus) & set(placement.arms)]
    home, isolated = _find_home(placement), set(placement.isolated)
    if len(home) > 1 and not placement.own_nodes:
        yield (
            "The arms are larger than one NUMA node, so they span several, and their memory is "
            "spread evenly over those. Fewer `vcpus` would keep them on one."
        )
    elif placement.nodes and placement.nodes != home:
        yield (
            "No NUMA node has room for all the guests' memory, so it is spread evenly over the "
            "nodes. Fewer arms or less `memory` would keep it beside the arms' cores."
        )
    if len({core.small for core in ours}) > 1:
        yield "Some of the arms' vCPUs are on efficiency cores. Use fewer `vcpus`."
    copies = [(arm, at) for arm in arms for at in range(placement.count_guests(arm).copies)]
    measured = {cpu for arm, at in copies for cpu in placement.cpus_for(arm, at)}
    driven = sum(not measured.isdisjoint(core.cpus) for core in ours)
    if 0 < len(placement.driver) < driven > 1:
        yield (
            f"The driver has {plural(len(placement.driver), 'core')} against the arms' "
            f"{driven}, and may not outrun them. Use fewer `vcpus`."
        )
    cpus = len(set(placement.arms))
    for arm in filter(has_company, arms):
        if (vcpus := sum(placement.count_guests(arm)) * (arm.vcpus or 1)) > cpus:
            yield (
                f"The guests of arm {arm.name} have {vcpus} vCPUs on {plural(cpus, 'CPU')}, so "
                "they wait for each other, as on a host that is overcommitted."
            )
    if not placement.packed and _find_crowded(arms, placement):
        yield (
            "This host has too few cores to give each vCPU its own, so some are on sibling "
            "threads that their guest does not know of. Use fewer `vcpus`."
        )
    if placement.driver and placement.emulator and set(placement.emulator) <= isolated:
        yield (
            "Every free CPU of the arms' node is isolated, so QEMU's and vhost's threads may pile "
            "up on one and limit network workloads. Leave two cores of each node out of isolcpus."
        )
    if any((arm.threads or 1) > placement.per_core for arm in arms):
        yield (
            "This host has fewer threads to a core than an arm's `threads`. That guest mitigates "
            "as if it had siblings, but its vCPUs do not compete for a core."
        )


def describe_lack_of_pages(host: Survey, node: int, size: int, missing: int) -> tuple[str, str]:
    """The problem and its remedy."""
    count = math.ceil(missing / size)
    file = f"/sys/devices/system/node/node{node}/hugepages/hugepages-{size >> 10}kB/nr_hugepages"
    return (
        f"NUMA node {node} needs {count} more free huge pages of {format_size(size)}",
        f"Reserve them on {host.hostname}: `echo $(($(cat {file}) + {count})) | sudo tee {file}`.",
    )


def _is_packed(arms: Sequence[Arm], host: Survey) -> bool:
    """Switching SMT off costs nothing to a guest whose sibling threads were idle anyway."""
    return any(HostSettings.of(arm, bool(host.xen)).smt_off for arm in arms)


def _least_guests(arm: Arm) -> int:
    counts = arm.copies or 1, arm.neighbours.copies if arm.neighbours else 0
    return sum(1 if count == "fill" else count for count in counts)


def _has_room_on_each_node(host: Survey, placement: Placement, needs: Needs) -> bool:
    """For its share of the guests. Huge pages are reserved evenly, and so are used that way."""
    ours = Counter(core.node for core in placement.cores if core.cpus[0] in placement.arms)
    free = {node.number: node.free_memory for node in host.nodes}
    fits = (needs[None] * cores / ours.total() <= free.get(node, 0) for node, cores in ours.items())
    return bool(placement.nodes) and list(needs) == [None] and all(fits)


def _with_enough_cpus(host: Survey, count: int, vcpus: int) -> int:
    """Small cores have fewer threads."""
    threads = sorted((len(core.cpus) for core in host.cores), reverse=True)
    while count < len(threads) and sum(threads[:count]) < vcpus:
        count += 1
    return min(count, len(threads))


def _find_crowded(arms: Sequence[Arm], placement: Placement) -> list[str]:
    """The arms that have more vCPUs on some core than their `threads`."""
    return [
        arm.name
        for arm in arms
        if (cpus := set(placement.cpus_for(arm)))
        and any(len(cpus & set(core.cpus)) > (arm.threads or 1) for core in placement.cores)
    ]


def _find_home(placement: Placement) -> tuple[int, ...]:
    ours = set(placement.arms)
    return tuple(sorted({core.node for core in placement.cores if ours & set(core.cpus)}))


def find_shortfalls(
    host: Survey, numbers: tuple[int, ...], needs: Needs
) -> Iterator[tuple[int | None, int]]:
    """The appliance reserves huge pages itself, out of ordinary memory."""
    nodes = [node for node in host.nodes if node.number in numbers]
    for size, need in ({None: sum(needs.values())} if host.appliance else needs).items():
        free = sum(x.free_pages.get(size, 0) * size if size else x.free_memory for x in nodes)
        if need > free and (nodes or size):
            yield size, need - free
