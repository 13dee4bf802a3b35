"""What must be true of a fleet for a run's arithmetic to apply to it."""

from collections.abc import Iterator, Sequence

from twinbench.analysis.capacity.needs import Need
from twinbench.analysis.fleet import Fleet
from twinbench.analysis.result import Result
from twinbench.analysis.settings import differing_keys
from twinbench.model.host import MachineSetup
from twinbench.plan.copies import has_copies
from twinbench.plan.host_settings import HostSettings
from twinbench.plan.model import Arm
from twinbench.plan.units import format_size
from twinbench.stats.figures import format_share
from twinbench.text import list_words, plural

_HOST_KEYS = {"host_cmdline", "host_kernel", "xen_cmdline"}
_COMMON_LAYERS = {"smt": "SMT", "microcode": "the microcode"}
_MACHINE_LAYERS = {"machine": "the machine's own settings", **_COMMON_LAYERS}
_LAYERS = {
    "guest": "the guest's settings",
    "virtualization": "the type of virtualization",
    "host": "the host's settings",
    **_COMMON_LAYERS,
}
_BASES = {
    "throughput": "Throughput is taken as the most that a host can serve, and as growing in step "
    "with the number of hosts.",
    "rate at the target": "The highest rate that meets the latency target is taken as the most "
    "that a host may serve, and as growing in step with the number of hosts.",
    "CPU per operation": "From CPU per operation, CPU is taken as what runs out first.",
    "time per job": "From time per job, jobs are taken to keep the hosts busy, back to back.",
}
_HOST_CPU = {
    True: "CPU per operation is the host's: all that the guests, QEMU, vhost and dom0 spent.",
    False: "Host-side CPU is not counted: what QEMU, the host's kernel or dom0 spend for a guest "
    "shows only as far as it slowed that guest.",
}


def find_layers(result: Result, needs: Sequence[Need]) -> list[str] | None:
    """Those in which the compared arms differ. None for imported trials."""
    if result.imported:
        return None
    plan = result.spec.plan
    pairs = {need.row.comparison for need in needs}
    found = {name for pair in pairs for name in _layers(plan.arm(pair.control), plan.arm(pair.arm))}
    if any(_has_smt(result, pair.control) != _has_smt(result, pair.arm) for pair in pairs):
        found.add("smt")
    return [name for name in _name_layers(result) if name in found]


def list_assumptions(result: Result, needs: Sequence[Need]) -> Iterator[str]:
    fleet = result.fleet
    if fleet and fleet.parts:
        yield from _describe_mix(result, fleet)
    else:
        yield "Each figure is for a fleet that runs that one workload. Figures do not add up."
    yield from (_BASES[basis] for basis in dict.fromkeys(need.basis for need in needs))
    if any(need.row.point.workload == "replay" for need in needs):
        yield "A replay only stands in for its service, and its cost can be off by a factor of two."
    if fleet and not fleet.parts:
        yield (
            f"The fleet is {plural(fleet.hosts, 'host')} of one kind, set up like the control. "
            f"Its utilisation {_describe_level(fleet)}, and hosts are rounded up."
        )
    if fleet and fleet.priced:
        yield "Cost is the hosts to add times the cost that was given for each, and nothing else."
    layers = find_layers(result, needs)
    if layers is None:
        yield (
            "These trials were imported, so it is unknown which layers were measured (guest, host, "
            "SMT), whether host-side CPU is counted, and how much of the host was filled. They are "
            "taken to come from real hardware, with no mitigation forced."
        )
        return
    usual = None if result.spec.reboots_host else result.host.smt  # arms may change it
    yield _describe_layers(layers, _name_layers(result), usual)
    names = {name for need in needs for name in need.row.comparison.model_dump().values()}
    arms = [arm for arm in result.spec.plan.arms if arm.name in names]
    if result.spec.on_machines:
        placed = ((result.spec.measured.host.machine_for(arm), arm) for arm in arms)
        yield from dict.fromkeys(x for at, arm in placed if at for x in _describe_machine(at, arm))
        return
    guests = [arm for arm in arms if arm.virt != "metal"]
    if guests:
        yield _HOST_CPU[has_copies(result.spec.plan.arms)]
        yield from _describe_company(result, guests) or [_describe_filling(result, guests)]
    if len(guests) < len(arms):
        yield "On bare metal the workload runs on the host itself, so no host-side CPU is left out."


def _describe_mix(result: Result, fleet: Fleet) -> Iterator[str]:
    yield (
        f"The fleet is {plural(fleet.hosts, 'host')} in {plural(len(fleet.parts), 'part')}. Each "
        "part runs its one workload, on hosts like the one measured and set up like the control."
    )
    yield f"Each part's utilisation {_describe_level(fleet)}, and its hosts are rounded up."
    if fleet.parts[1:]:
        yield "Hosts that one part frees count against those that another adds."
    if others := [x.label for x in result.spec.points if not fleet.running(x.index)]:
        yield f"The total counts no hosts for {list_words(others)}."


def _describe_level(fleet: Fleet) -> str:
    if not fleet.utilisation:
        return "stays as it is today"
    today, target = map(format_share, (fleet.utilisation, fleet.target or fleet.utilisation))
    return f"stays at {today}" if today == target else f"goes from {today} to {target}"


def _name_layers(result: Result) -> dict[str, str]:
    return _MACHINE_LAYERS if result.spec.on_machines else _LAYERS


def _describe_machine(machine: MachineSetup, arm: Arm) -> Iterator[str]:
    if machine.platform.hypervisor:
        yield (
            "A host here is a virtual machine like the one measured. Its hypervisor's settings "
            "were not varied, and what that spends for it shows only as far as it slowed it."
        )
    else:
        yield "The workload ran on the bare machine, so no host-side CPU is left out."
    if arm.vcpus and arm.vcpus < (cpus := machine.facts.cpus or 0):
        yield (
            f"The workload had {arm.vcpus} of the machine's {cpus} CPUs. On a full machine, it "
            "also competes for caches, memory and sibling threads."
        )


def _layers(control: Arm, arm: Arm) -> Iterator[str]:
    for key in differing_keys(control, arm):
        if key == "virt":
            yield "virtualization"
        elif key == "microcode":
            yield key
        elif arm.virt == "machine":
            yield "machine"
        else:
            on_metal = control.virt == arm.virt == "metal"
            yield "host" if key in _HOST_KEYS or on_metal else "guest"


def _has_smt(result: Result, arm: str) -> bool:
    """Of the host, as it was seen: most words stop SMT only on some CPUs. dom0 cannot see it."""
    boot, host = result.boot_of(arm), result.spec.host
    on_xen = host is not None and host.accelerator == "xen"
    if boot and boot.host_facts.smt is not None and not on_xen:
        return boot.host_facts.smt
    return not HostSettings.of(result.spec.plan.arm(arm), on_xen).smt_off


def _describe_layers(layers: list[str], known: dict[str, str], smt: bool | None) -> str:
    state = {True: " (on)", False: " (off)", None: ""}[smt]
    others = [
        words + state * (name == "smt") for name, words in known.items() if name not in layers
    ]
    measured = list_words(known[name] for name in layers) or "none, since the arms are alike"
    return (
        f"Layers measured: {measured}. Not measured, being the same in the compared arms: "
        f"{list_words(others) or 'none'}."
    )


def _describe_company(result: Result, arms: Sequence[Arm]) -> list[str]:
    """Empty if each arm was one guest."""
    boots = [(arm, boot) for arm in arms if (boot := result.boot_of(arm.name))]
    if all(boot.copies + boot.neighbours == 1 for _, boot in boots):
        return []
    loads = (
        f"{plural(boot.copies, 'guest')} of {plural(arm.vcpus or 1, 'vCPU')}"
        + f" beside {plural(boot.neighbours, 'neighbour')}" * bool(boot.neighbours)
        + f" in '{arm.name}'"
        for arm, boot in boots
    )
    host = result.spec.measured.host
    cpus, given = sum(len(x.cpus) for x in host.placement.cores), len(set(host.placement.arms))
    room = f"They had {given} of this host's {plural(cpus, 'CPU')}"
    if host.placement.driver and not host.driver:
        room += ", since their load came from it too; with --driver they can fill it"
    return [f"A host is taken to run what this one did: {list_words(loads)}.", f"{room}."]


def _describe_filling(result: Result, guests: Sequence[Arm]) -> str:
    vcpus = max(arm.vcpus or 1 for arm in guests)
    cpus, memory = result.host.cpus, result.host.memory
    size = f"One guest worked at a time, with up to {plural(vcpus, 'vCPU')}"
    if not cpus:
        return f"{size}. How much of the host that filled was not recorded."
    size += f" of the host's {plural(cpus, 'CPU')} ({vcpus / cpus:.0%})"
    if memory and (given := max(arm.memory or 0 for arm in guests)):
        size += f" and {format_size(given)} of its {format_size(memory)}"
    return (
        f"{size}. On a full host, guests also compete for caches, memory and sibling threads: "
        'copies = "fill" measures that.'
    )
