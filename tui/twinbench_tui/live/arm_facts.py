"""What the arms reported, as rows with one cell for each arm."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from textual.content import Content

from twinbench.analysis.result import ArmResult, Result
from twinbench.mitigations.words import split_words
from twinbench.model.host import HostSetup
from twinbench.plan.model import Comparison
from twinbench.plan.units import format_size
from twinbench.text import plural
from twinbench.verify.changes import Difference
from twinbench_tui import styles
from twinbench_tui.content import join, line
from twinbench_tui.watching.platforms import describe_machine

_MIB = 2**20


class Fact(NamedTuple):
    name: str
    cells: dict[str, Content]  # by arm
    differs: bool = False


def describe_check(result: Result, arm: ArmResult) -> Content:
    if arm.boot is None:
        to_come = "not started yet" if arm.arm.virt == "machine" else "not booted yet"
        return line("not verified" if result.spec.imported else to_come, styles.MUTED)
    return line("✓ verified", styles.GOOD) if arm.verified else line("✗ not verified", styles.BAD)


def list_facts(result: Result, arms: Sequence[ArmResult], width: int | None = None) -> list[Fact]:
    """The most telling come first. Given a `width`, long cells keep the part that differs."""
    if result.spec.imported:
        return []
    names = {each.arm.name for each in arms}
    pairs = [pair for pair in result.spec.plan.comparisons if {pair.control, pair.arm} <= names]
    found = {pair: result.differences.get(pair, ()) for pair in pairs}
    basics: dict[str, tuple[Callable[[ArmResult], str], set[str]]] = {
        "type": (partial(_virt, result.spec.host), {"virt"}),
        "kernel": (_kernel, {"kernel"}),
        "size": (_size, {"vcpus", "threads", "memory"}),
    }
    facts = [_basic(name, read, whats, arms, found) for name, (read, whats) in basics.items()]
    facts.insert(2, _cmdlines(arms, pairs, width))
    if revisions := {name: each for name, each in result.revisions.items() if name in names}:
        facts.insert(0, _microcode(revisions, pairs))
    covered = {what for _, whats in basics.values() for what in whats}
    others = [*_findings(arms), *_differences(arms, found, covered, width), _flags(found)]
    if host := result.spec.host:
        machines = _machines(host, arms, pairs)
        if machines.differs:
            facts.insert(0, machines)
        else:
            others.append(machines)
    return facts + [fact for fact in others if any(fact.cells.values())]


def _virt(host: HostSetup | None, arm: ArmResult) -> str:
    if machine := host and host.machine_for(arm.arm):  # its survey has told, before any trial
        return machine.platform.hypervisor or "bare metal"
    if arm.arm.virt == "machine" and not arm.boot:  # its host has not been reached
        return "unknown"
    return arm.boot.observation.virt if arm.boot else arm.arm.virt


def _kernel(arm: ArmResult) -> str:
    usual = {"machine": "the machine's", "auto": "the default"}.get(arm.arm.virt, "the image's")
    return arm.boot.observation.kernel if arm.boot else arm.arm.kernel or usual


def _size(arm: ArmResult) -> str:
    if arm.arm.virt == "machine":
        return _share(arm)
    size = arm.boot.observation if arm.boot else arm.arm
    if not (size.vcpus and size.memory):  # its host has not been reached
        return "unknown"
    siblings = f" ({size.threads} a core)" * ((size.threads or 1) > 1)
    each = f"{plural(size.vcpus, 'vCPU')}{siblings}, {format_size(size.memory // _MIB * _MIB)}"
    copies, others = (arm.boot.copies, arm.boot.neighbours) if arm.boot else (1, 0)
    return f"{copies} x " * (copies > 1) + each + f", {plural(others, 'neighbour')}" * bool(others)


def _share(arm: ArmResult) -> str:
    """An arm may see more of its machine than it is given, and nosmt leaves it less."""
    sizes = (arm.arm, arm.boot.observation) if arm.boot else (arm.arm,)
    cpus = min((each.vcpus for each in sizes if each.vcpus), default=None)
    memory = min((each.memory for each in sizes if each.memory), default=None)
    amount = format_size(memory // _MIB * _MIB) if memory else "all memory"
    return f"{plural(cpus, 'CPU') if cpus else 'all CPUs'}, {amount}"


def _machines(host: HostSetup, arms: Sequence[ArmResult], pairs: Sequence[Comparison]) -> Fact:
    found = {each.arm.name: host.machine_for(each.arm) for each in arms}
    changed = {pair.arm for pair in pairs if found[pair.arm] is not found[pair.control]}
    cells = {
        name: line(describe_machine(machine), styles.DIFFERENT * (name in changed))
        for name, machine in found.items()
        if machine
    }
    return Fact("machine", cells, bool(changed))


def _basic(
    name: str,
    read: Callable[[ArmResult], str],
    whats: set[str],
    arms: Sequence[ArmResult],
    found: Mapping[Comparison, Sequence[Difference]],
) -> Fact:
    """Until it has reported, an arm shows what was asked of it, as provisional."""
    changed = {pair.arm for pair in found if any(each.what in whats for each in found[pair])}
    cells = {}
    for each in arms:
        style = styles.DIFFERENT if each.arm.name in changed else ""
        cells[each.arm.name] = line(read(each), style if each.boot else styles.PROVISIONAL)
    return Fact(name, cells, bool(changed))


def _cmdlines(arms: Sequence[ArmResult], pairs: Sequence[Comparison], width: int | None) -> Fact:
    words, asked = {}, {}
    for each in arms:
        cmdline = each.boot.observation.cmdline if each.boot else each.arm.cmdline
        words[each.arm.name] = [word.bare for word in split_words(cmdline)]
        asked[each.arm.name] = {word.bare for word in split_words(each.arm.cmdline)}
    differing: defaultdict[str, set[str]] = defaultdict(set)
    for pair in pairs:
        for name in (pair.control, pair.arm):
            differing[name] |= asked[name] & (asked[pair.control] ^ asked[pair.arm])
    cells = {
        name: _telling(words[name], " ", differing[name] or asked[name], differing[name], width)
        for name in words
    }
    for pair in pairs:
        for name, other in ((pair.control, pair.arm), (pair.arm, pair.control)):
            # Cut short, the words that every arm has would hide that this one only lacks some.
            lacks = [word for word in words[other] if word in asked[other] - set(words[name])]
            if width and cells[name].cell_length > width and not asked[name] and lacks:
                cells[name] = line(f"… without {' '.join(lacks)}", styles.MUTED)
    return Fact("cmdline", cells, any(differing.values()))


def _microcode(revisions: Mapping[str, str], pairs: Sequence[Comparison]) -> Fact:
    cells = {name: line(revision) for name, revision in revisions.items()}
    changed = [
        pair.arm
        for pair in pairs
        if {pair.control, pair.arm} <= cells.keys()
        and revisions[pair.control] != revisions[pair.arm]
    ]
    cells |= {name: line(revisions[name], styles.DIFFERENT) for name in changed}
    return Fact("microcode", cells, bool(changed))


def _findings(arms: Sequence[ArmResult]) -> Iterator[Fact]:
    checks = {each.arm.name: each.boot.verification for each in arms if each.boot}
    problems = {
        name: line(
            " ".join(f"{each.setting}: {each.reason}" for each in check.problems), styles.BAD
        )
        for name, check in checks.items()
    }
    yield Fact("refused", problems)
    yield Fact(
        "unchecked",
        {name: line(" ".join(check.unchecked), styles.CAUTION) for name, check in checks.items()},
    )


def _differences(
    arms: Sequence[ArmResult],
    found: Mapping[Comparison, Sequence[Difference]],
    covered: set[str],
    width: int | None,
) -> Iterator[Fact]:
    rows: defaultdict[str, dict[str, Content]] = defaultdict(dict)
    for pair, differences in found.items():
        for each in differences:
            if each.what in covered or each.cpu_flag:
                continue
            control, arm = each.control.split("; "), each.arm.split("; ")
            lost, new = set(control) - set(arm), set(arm) - set(control)
            rows[each.what].setdefault(pair.control, _telling(control, "; ", lost, set(), width))
            rows[each.what][pair.arm] = _telling(arm, "; ", new, new, width)
    unchanged = {each.arm.name: line("unchanged", styles.MUTED) for each in arms if each.boot}
    for what, cells in rows.items():
        yield Fact(what, unchanged | cells, differs=True)


def _flags(found: Mapping[Comparison, Sequence[Difference]]) -> Fact:
    """In one row, since another CPU model changes dozens."""
    cells = {}
    for pair, differences in found.items():
        flags = [
            ("+" if each.arm == "present" else "-") + each.cpu_flag
            for each in differences
            if each.cpu_flag
        ]
        cells[pair.arm] = line(" ".join(flags), styles.DIFFERENT)
    return Fact("cpu flags", cells, differs=True)


def _telling(
    parts: Sequence[str], separator: str, keep: set[str], highlight: set[str], width: int | None
) -> Content:
    """All the parts or, if they don't fit, only those to `keep`."""

    def shown(some: Sequence[str]) -> Content:
        styled = (line(part, styles.DIFFERENT if part in highlight else "") for part in some)
        return join(Content(separator), styled)

    whole, kept = shown(parts), [part for part in parts if part in keep]
    if width is None or whole.cell_length <= width or len(kept) in (0, len(parts)):
        return whole
    return Content.styled("… ", styles.MUTED) + shown(kept)
