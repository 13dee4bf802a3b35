"""The host's reserved huge pages, in which an arm's memory can be."""

import contextlib
import math
from collections.abc import Iterator, Sequence

import libvirt

from twinbench.errors import RefusedError
from twinbench.machines.libvirt.memory import add_memory
from twinbench.machines.libvirt.topology import count_free_pages
from twinbench.model.host import HostSetup
from twinbench.model.placement import Placement
from twinbench.plan.model import Arm
from twinbench.plan.units import format_size


def count_free_bytes(connection: libvirt.virConnect, placement: Placement, size: int) -> int:
    return size * sum(count_free_pages(connection, node, size) for node in _nodes(placement))


@contextlib.contextmanager
def reserved_pages(
    connection: libvirt.virConnect, host: HostSetup, arms: Sequence[Arm]
) -> Iterator[None]:
    """Only for the appliance, whose pool is twinbench's alone to size."""
    placement, needs = host.placement, dict(add_memory(arms, host.placement, host.in_turns))
    del needs[None]

    def resize(size: int, pages: int) -> None:
        for node in _nodes(placement):
            with contextlib.suppress(libvirt.libvirtError):  # it got fewer, which the count shows
                connection.allocPages(
                    {size >> 10: pages}, node, 1, libvirt.VIR_NODE_ALLOC_PAGES_SET
                )

    with contextlib.ExitStack() as stack:
        for size, need in sorted(((size, n) for size, n in needs.items() if size), reverse=True):
            stack.callback(resize, size, 0)
            resize(size, math.ceil(need / size / len(_nodes(placement))))
            if count_free_bytes(connection, placement, size) < need:
                raise RefusedError(
                    f"The host could not find {format_size(need)} in pages of {format_size(size)}.",
                    "Reboot it, since its memory is fragmented, or give the arms less `memory`.",
                )
        yield


def _nodes(placement: Placement) -> tuple[int, ...]:
    return placement.nodes or (placement.cores[0].node,)
