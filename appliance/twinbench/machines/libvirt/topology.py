"""A host's cores and NUMA nodes, from libvirt's capabilities."""

import contextlib
import os
from collections.abc import Collection
from xml.etree.ElementTree import Element

import libvirt

from twinbench.host import facts
from twinbench.host.appliance import is_appliance
from twinbench.host.kernel_files import parse_cpu_list
from twinbench.model.placement import Core, Node
from twinbench.plan.arms import PAGE_SIZES

_CELLS = "host/topology/cells/cell"


def read_cores(capabilities: Element, local: bool, count: int) -> tuple[Core, ...]:
    """`count` CPUs are assumed where libvirt lists none."""
    usable = _usable_cpus() if local else None
    threads: dict[tuple[int, str], list[int]] = {}
    for cell in capabilities.findall(_CELLS):
        for cpu in cell.findall("cpus/cpu"):
            # An offline CPU is listed with its number alone.
            if cpu.get("siblings") or cell.find("cpus/cpu[@siblings]") is None:
                key = int(cell.attrib["id"]), cpu.get("siblings") or cpu.attrib["id"]
                threads.setdefault(key, []).append(int(cpu.attrib["id"]))
    small = facts.efficiency_cpus() if local else _guess_small(threads.values())
    caches = {
        cpu: number
        for number, bank in enumerate(capabilities.findall("host/cache/bank[@level='3']"))
        for cpu in parse_cpu_list(bank.get("cpus", ""))
    }
    cores = [
        Core(cpus, node, cpus[0] in small, caches.get(cpus[0], 0))
        for (node, _), listed in threads.items()
        if (cpus := tuple(cpu for cpu in sorted(listed) if usable is None or cpu in usable))
    ]
    return tuple(cores or (Core((cpu,), 0, False) for cpu in sorted(usable or range(count))))


def read_nodes(
    connection: libvirt.virConnect, capabilities: Element, available: int
) -> tuple[Node, ...]:
    """libvirt does not count what the host would give up, such as its page cache, by node.

    So that part of `available` is shared out by the memory that each node has in use.
    """
    cells = {int(cell.attrib["id"]): cell for cell in capabilities.findall(_CELLS)}
    free, used = {}, {}
    for number, cell in cells.items():
        reserved = sum(size * count for size, count in _reserved_pages(cell).items())
        size = (int(cell.findtext("memory", "0")) << 10) - reserved
        free[number] = 0
        with contextlib.suppress(libvirt.libvirtError):
            free[number] = max(connection.getCellsFreeMemory(number, 1)[0], 0)
        used[number] = max(size - free[number], 0)
    share = min(max(available - sum(free.values()), 0) / (sum(used.values()) or 1), 1)
    return tuple(
        Node(
            number=number,
            free_memory=free[number] + int(share * used[number]),
            free_pages={x: count_free_pages(connection, number, x) for x in _reserved_pages(cell)},
        )
        for number, cell in cells.items()
    )


def count_free_pages(connection: libvirt.virConnect, node: int, size: int) -> int:
    try:
        return int(connection.getFreePages([size >> 10], node, 1)[node][size >> 10])
    except libvirt.libvirtError:  # as on a node without memory
        return 0


def _reserved_pages(cell: Element) -> dict[int, int]:
    sizes = {int(each.attrib["size"]) << 10: int(each.text or 0) for each in cell.findall("pages")}
    return {size: count for size, count in sizes.items() if size in PAGE_SIZES}


def _usable_cpus() -> Collection[int]:
    """No process has the isolated CPUs by default. One that lacks others too was confined."""
    online, allowed = facts.online_cpus(), os.sched_getaffinity(0)
    return online if is_appliance() or allowed >= online - facts.isolated_cpus() else allowed


def _guess_small(cores: Collection[list[int]]) -> Collection[int]:
    """libvirt tells no core's type, but a hybrid CPU's small cores have one thread."""
    most = max(map(len, cores), default=0)
    return {cpus[0] for cpus in cores if len(cpus) < most}
