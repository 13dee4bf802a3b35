"""Which host CPUs the arms, the driver and the controller get."""

import math
from collections import defaultdict
from collections.abc import Sequence

from twinbench.model.host import Core, Placement

_MOST_VCPUS = 4  # by default; more would need a driver that few hosts have room for


def default_vcpus(cores: Sequence[Core]) -> int:
    """As many as leave an equal driver and the controller cores of their own."""
    return max(1, min((len(_best_group(cores)) - 1) // 2, _MOST_VCPUS))


def threads_per_core(cores: Sequence[Core]) -> int:
    return min(len(core.cpus) for core in _best_group(cores))


def place(cores: Sequence[Core], vcpus: int, per_core: int = 1) -> Placement:
    """All arms share one set, since only one works at a time.

    A vCPU gets a core to itself where it can, with its sibling thread left idle, unless `per_core`
    packs them. Arms take the last cores, because the host's interrupts and housekeeping favour the
    first.
    """
    best = _best_group(cores)
    ordered = [core for core in cores if core not in best] + best
    count = math.ceil(vcpus / per_core)
    arms, rest = ordered[-count:], ordered[:-count]
    by_preference = [core.cpus[0] for core in arms] + [c for core in arms for c in core.cpus[1:]]
    driver = (rest[1:] or rest or arms)[-min(count, _MOST_VCPUS) :]
    controller = [core for core in rest if core not in driver] or driver
    return Placement(
        arms=tuple(by_preference[:vcpus]),
        driver=tuple(core.cpus[0] for core in driver),
        controller=tuple(cpu for core in controller for cpu in core.cpus),
    )


def _best_group(cores: Sequence[Core]) -> list[Core]:
    """The most cores of one NUMA node, large ones if there are any."""
    nodes = defaultdict(list)
    for core in [core for core in cores if not core.small] or cores:
        nodes[core.node].append(core)
    return max(nodes.values(), key=len)
