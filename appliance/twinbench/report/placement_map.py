"""A host's cores as text, with who runs on each and where the guests' memory is."""

from collections.abc import Iterator

from twinbench.model.host import HostSetup, MachineSetup
from twinbench.model.placement import Core, Placement
from twinbench.report.machines import introduce
from twinbench.text import list_ranges

_CORES_IN_A_LINE = 32


def draw_map(placement: Placement, rest: str, nested: bool = False) -> list[str]:
    """A column for each core, a row for each of its threads, and then a key."""
    if not placement.cores:
        return []
    roles = {
        "A": ("arms", placement.arms),
        "D": ("driver", placement.driver),
        "q": ("QEMU's threads" + " and dom0" * nested, placement.emulator),
        "h": (rest, placement.controller),
    }
    marks = {cpu: mark for mark, (_, cpus) in reversed(roles.items()) for cpu in cpus}
    notes = {"A": _name_memory(placement.nodes), "D": _name_memory(placement.driver_nodes)}
    lines = list(_draw_cores(placement.cores, marks))
    for mark, (name, cpus) in roles.items():
        if cpus:
            isolated = ", isolated" * set(cpus).issubset(placement.isolated)
            where = f"CPU{'s' * (len(set(cpus)) > 1)} {list_ranges(cpus)}{isolated}"
            lines.append(f"{mark}  {name}: {where}{notes.get(mark, '')}")
    idle = any(cpu not in marks for core in placement.cores for cpu in core.cpus)
    return lines + [".  idle"] * idle


def draw_host(host: HostSetup) -> list[str]:
    """Empty for a run from before the cores were recorded."""
    rest = "free for dom0" if host.accelerator == "xen" else "twinbench and the host"
    lines = [] if host.machines else draw_map(host.placement, rest, host.nested)
    for machine in host.machines:
        lines += [f"Machine {introduce(machine)}", *draw_machine(machine)]
    if host.driver:
        lines += [f"Driver {introduce(host.driver)}", *draw_machine(host.driver)]
    return lines


def draw_machine(machine: MachineSetup) -> list[str]:
    return draw_map(machine.placement.changed(emulator=()), "left to the machine")


def _draw_cores(cores: tuple[Core, ...], marks: dict[int, str]) -> Iterator[str]:
    groups: dict[str, list[Core]] = {}
    for core in sorted(cores, key=lambda core: (core.node, core.small, core.cpus)):
        groups.setdefault(f"node {core.node}" + " small" * core.small, []).append(core)
    width = max(map(len, groups))
    for name, group in groups.items():
        for start in range(0, len(group), _CORES_IN_A_LINE):
            some = group[start : start + _CORES_IN_A_LINE]
            for thread in range(max(len(core.cpus) for core in some)):
                row = (marks.get(x.cpus[thread], ".") if x.cpus[thread:] else " " for x in some)
                yield f"{name * (start + thread == 0):<{width}}  {' '.join(row)}".rstrip()


def _name_memory(nodes: tuple[int, ...]) -> str:
    how = "spread over nodes" if len(nodes) > 1 else "on node"
    return f"; memory {how} {list_ranges(nodes)}" if nodes else ""
