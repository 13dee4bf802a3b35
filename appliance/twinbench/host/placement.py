"""Which cores and NUMA nodes the arms, the driver, QEMU's threads and the controller get."""

from collections import Counter
from collections.abc import Callable, Sequence

from twinbench.model.host import Survey
from twinbench.model.placement import Core, Placement

_MOST_VCPUS = 4  # by default
_DRIVER_CORES = 2  # for each of an arm's, where there are that many

HasRoom = Callable[[tuple[int, ...]], bool]
"""Whether the guests' memory fits on those nodes."""


def threads_per_core(cores: Sequence[Core]) -> int:
    return max(len(core.cpus) for core in cores)


def default_vcpus(cores: Sequence[Core], per_core: int = 1) -> int:
    """As many as leave, on one node, a core for QEMU and half as many again for the driver."""
    most = max(Counter(core.node for core in _fit_to_measure(cores)).values())
    return per_core * max(1, min((most - 1) * 2 // 5, _MOST_VCPUS // per_core))


def count_fillable(cores: Sequence[Core]) -> int:
    return len(_fit_to_measure(cores))


def place(
    host: Survey, count: int, per_core: int, driver: int | None, has_room: HasRoom = lambda _: True
) -> Placement:
    """All arms share `count` cores, since only one works at a time.

    `driver` is the most cores that the driver can use: 0 if there is none, None for no limit.
    """
    isolated = set(host.facts.isolated or ())
    order = _by_preference(host, count, has_room)
    arms, rest = order[:count], order[count:]
    wanted = _DRIVER_CORES * count if driver is None else min(driver, _DRIVER_CORES * count)
    driving = _choose_driver(rest, arms, wanted) if wanted else []
    rest = [core for core in rest if core not in driving]
    home = {core.node for core in arms}
    helping = [] if host.xen else _choose_helpers(rest, home, isolated, count + len(driving))
    rest = [core for core in rest if core not in helping] or helping or driving or arms
    emulator = _balanced(helping, isolated)
    if not (emulator or host.xen):  # the node is full, but the driver's sibling threads are idle
        emulator = tuple(sorted(x.cpus[-1] for x in driving if x.node in home and x not in arms))
    nodes = _nodes_of(arms)
    if not has_room(nodes):
        nodes = tuple(node.number for node in host.nodes if node.free_memory)
    several = len(host.nodes) > 1
    return Placement(
        # A core with fewer threads than that is listed as often all the same.
        arms=tuple(x.cpus[n % len(x.cpus)] for x in sorted(arms) for n in range(per_core)),
        # Whole cores: a thread whose sibling is busy is full long before its time says so.
        driver=tuple(sorted(core.cpus[0] for core in driving)),
        emulator=emulator,
        controller=_balanced(rest, isolated),
        per_core=per_core,
        nodes=nodes if several else (),
        driver_nodes=_driver_nodes(host, driving, home, nodes) if several else (),
        cores=host.cores,
        isolated=tuple(sorted(isolated)),
    )


def place_on_all(host: Survey) -> Placement:
    """For a machine that one arm, or the driver, has to itself."""
    return Placement(
        arms=tuple(cpu for core in host.cores for cpu in core.cpus),
        driver=(),
        controller=(),
        per_core=threads_per_core(host.cores),
        cores=host.cores,
        isolated=host.facts.isolated or (),
    )


def place_again(before: Placement, host: Survey) -> Placement:
    """As many cores after a reboot. Where SMT went off, an arm's siblings share a CPU."""
    if (before.cores, before.isolated) == (host.cores, host.facts.isolated or ()):
        return before
    count = len(before.arms) // before.per_core

    def has_room(nodes: tuple[int, ...]) -> bool:
        return not before.nodes or nodes == before.nodes

    after = place(host, count, before.per_core, len(before.driver), has_room)
    return after.changed(
        packed=before.packed, own_helpers=before.own_helpers, own_nodes=before.own_nodes
    )


def _fit_to_measure(cores: Sequence[Core]) -> list[Core]:
    """Interrupts and housekeeping favour CPU 0."""
    large = [core for core in cores if not core.small] or list(cores)
    return [core for core in large if 0 not in core.cpus] or large


def _by_preference(host: Survey, count: int, has_room: HasRoom) -> list[Core]:
    """The best node's cores first. Among equals, the last ones, and those of one cache."""
    isolated, fit = set(host.facts.isolated or ()), set(_fit_to_measure(host.cores))
    quiet = {core for core in fit if isolated.issuperset(core.cpus)}
    on_node, quiet_on_node = (Counter(core.node for core in some) for some in (fit, quiet))
    by_cache = Counter((core.node, core.cache, core in quiet) for core in fit)
    nodes = {
        node: (size >= count, has_room((node,)), quiet_on_node[node], size, node)
        for node, size in on_node.items()
    }

    def rank(core: Core) -> tuple[object, ...]:
        cache = by_cache[core.node, core.cache, core in quiet], core.cache
        return core in fit, not core.small, nodes.get(core.node, ()), core in quiet, cache, core

    return sorted(host.cores, key=rank, reverse=True)


def _choose_driver(rest: list[Core], arms: list[Core], wanted: int) -> list[Core]:
    """Beside the arms if it can match them there, and else as much on one node as it can be."""
    fit = [core for core in rest if not core.small and 0 not in core.cpus]
    least = min(len(arms), wanted)
    for node in dict.fromkeys(core.node for core in fit):
        there = [core for core in fit if core.node == node]
        if len(there) >= least:
            return there[: min(wanted, max(len(there) - (node == arms[0].node), least))]
    others = fit + [core for core in rest if core.small]
    return (others or rest or arms)[:wanted]


def _choose_helpers(rest: list[Core], home: set[int], isolated: set[int], most: int) -> list[Core]:
    """On the arms' node. CPU 0's core serves only where nothing else there is free."""
    near = [core for core in rest if core.node in home]
    large = [core for core in near if not core.small and 0 not in core.cpus]
    balanced = [core for core in large if not isolated.issuperset(core.cpus)]
    return (balanced or large or [core for core in near if core.small] or near)[:most]


def _balanced(cores: Sequence[Core], isolated: set[int]) -> tuple[int, ...]:
    """For many threads at once: the kernel does not spread them over isolated CPUs."""
    cpus = {cpu for core in cores for cpu in core.cpus}
    return tuple(sorted(cpus - isolated or cpus))


def _nodes_of(cores: Sequence[Core]) -> tuple[int, ...]:
    return tuple(sorted({core.node for core in cores}))


def _driver_nodes(
    host: Survey, driving: list[Core], home: set[int], of_arms: tuple[int, ...]
) -> tuple[int, ...]:
    """Its own, unless it shares the arms' or its own have no memory to speak of."""
    own = _nodes_of(driving)
    free = sum(node.free_memory for node in host.nodes if node.number in own)
    return own if not own or (home.isdisjoint(own) and free > 4 << 30) else of_arms
