"""A host's cores and memory, and the share of them that each part of a run gets."""

from typing import Annotated, NamedTuple

from pydantic import Field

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

    @property
    def all_cpus(self) -> tuple[int, ...]:
        return tuple(sorted({*self.arms, *self.driver, *self.emulator, *self.controller}))

    @property
    def helpers(self) -> tuple[int, ...]:
        return self.emulator or self.controller

    def cpus_for(self, arm: Arm) -> tuple[int, ...]:
        """The host CPU of each vCPU. Those that the guest takes for siblings share a core."""
        used = self.per_core if self.packed else min(arm.threads or 1, self.per_core)
        order = sorted(range(len(self.arms)), key=lambda at: at % self.per_core >= used)
        return tuple(self.arms[order[vcpu % len(order)]] for vcpu in range(arm.vcpus or 1))

    def near(self, cpus: tuple[int, ...]) -> tuple[int, ...]:
        """The CPUs of those ones' nodes, less the isolated: a thread would stay stuck on one."""
        nodes = {core.node for core in self.cores if set(core.cpus) & set(cpus)}
        found = [cpu for core in self.cores if core.node in nodes for cpu in core.cpus]
        return tuple(sorted(set(found) - set(self.isolated))) or self.all_cpus
