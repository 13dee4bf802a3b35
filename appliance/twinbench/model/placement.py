"""A host's cores and memory, and the share of them that each part of a run gets."""

from collections.abc import Iterable
from typing import Annotated, NamedTuple

from pydantic import Field

from twinbench.plan.copies import fills_host
from twinbench.plan.model import Arm, Frozen


class Core(NamedTuple):
    cpus: Annotated[tuple[int, ...], Field(min_length=1)]  # its hardware threads
    node: int
    small: bool  # an efficiency core of a hybrid CPU
    cache: int = 0  # the same for the cores that share a last-level cache


class Node(Frozen):
    """The memory of one NUMA node."""

    number: int
    free_memory: int
    free_pages: dict[int, int] = {}  # each size of huge page that it has -> how many are free


class Guests(NamedTuple):
    """Those of one arm."""

    copies: int
    neighbours: int


class Placement(Frozen):
    """Host CPUs and NUMA nodes, by their numbers."""

    arms: tuple[int, ...]  # core by core
    driver: tuple[int, ...]
    controller: tuple[int, ...]
    emulator: tuple[int, ...] = ()  # QEMU's other threads, vhost's and a nested dom0
    per_core: int = 1  # how many threads of each core `arms` lists
    packed: bool = False  # every arm fills its cores' threads, whatever its guest is told
    # Where memory is bound, or spread if there are several. Empty on a host with one node.
    nodes: tuple[int, ...] = ()
    driver_nodes: tuple[int, ...] = ()
    cores: tuple[Core, ...] = ()  # all that there were to choose from
    isolated: tuple[int, ...] = ()
    # With several guests to an arm, each may keep these beside its own vCPUs.
    own_helpers: bool = False
    own_nodes: bool = False

    @property
    def all_cpus(self) -> tuple[int, ...]:
        return tuple(sorted({*self.arms, *self.driver, *self.emulator, *self.controller}))

    @property
    def helpers(self) -> tuple[int, ...]:
        return self.emulator or self.controller

    def cpus_for(self, arm: Arm, guest: int = 0) -> tuple[int, ...]:
        """The host CPU of each vCPU. Those that the guest takes for siblings share a core.

        An arm's guests are numbered from its first copy to its last neighbour.
        """
        meant, spare = self._split_threads(arm)
        cpus, vcpus = meant if fills_host(arm) else meant + spare, arm.vcpus or 1
        return tuple(cpus[at % len(cpus)] for at in range(guest * vcpus, (guest + 1) * vcpus))

    def count_guests(self, arm: Arm) -> Guests:
        """A host without SMT is full with half as many."""
        room = len(self._split_threads(arm)[0]) // (arm.vcpus or 1)
        copies = max(room, 1) if arm.copies == "fill" else arm.copies or 1
        others = arm.neighbours.copies if arm.neighbours else 0
        return Guests(copies, max(room - copies, 1) if others == "fill" else others)

    def most_copies(self, arms: Iterable[Arm]) -> int:
        return max(self.count_guests(arm).copies for arm in arms)

    def of_guest(self, arm: Arm, guest: int) -> "Placement":
        """As one of an arm's several guests has it."""
        cpus, is_neighbour = self.cpus_for(arm, guest), guest >= self.count_guests(arm).copies
        nodes = sorted({core.node for core in self.cores if set(core.cpus) & set(cpus)})
        return self.changed(
            arms=cpus,
            per_core=1,
            emulator=tuple(sorted(set(cpus)))
            if self.own_helpers or is_neighbour
            else self.emulator,
            nodes=tuple(nodes) if self.own_nodes else self.nodes,
        )

    def driver_cpus(self, copy: int, copies: int) -> tuple[int, ...]:
        """Each copy has a driver of its own, and all of those are of one size."""
        size = max(len(self.driver) // copies, 1)
        return self.driver[copy * size % len(self.driver) :][:size]

    def _split_threads(self, arm: Arm) -> tuple[list[int], list[int]]:
        """Those that are meant for its vCPUs, and their siblings."""
        used = self.per_core if self.packed else min(arm.threads or 1, self.per_core)
        meant = [cpu for at, cpu in enumerate(self.arms) if at % self.per_core < used]
        spare = [cpu for at, cpu in enumerate(self.arms) if at % self.per_core >= used]
        return list(dict.fromkeys(meant)) if arm.copies == "fill" else meant, spare

    def near(self, cpus: tuple[int, ...]) -> tuple[int, ...]:
        """The CPUs of those ones' nodes, less the isolated: a thread would stay stuck on one."""
        nodes = {core.node for core in self.cores if set(core.cpus) & set(cpus)}
        found = [cpu for core in self.cores if core.node in nodes for cpu in core.cpus]
        return tuple(sorted(set(found) - set(self.isolated))) or self.all_cpus
