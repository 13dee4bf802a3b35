"""What each arm reported about itself, what it leaves exposed, and how the arms differ."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from twinbench.analysis.result import ArmResult, Result
from twinbench.analysis.settings import chosen_settings
from twinbench.mitigations.exposure import Exposure, find_guest_exposures
from twinbench.mitigations.observation import Observation
from twinbench.model.host import MachineSetup
from twinbench.model.records import Checker
from twinbench.plan.copies import describe_neighbours
from twinbench.plan.model import Arm
from twinbench.plan.ssh_address import name_machine
from twinbench.plan.units import format_size
from twinbench.report.blocks import Block, Cell, Facts, Figure, Fold, Line, Paragraph, Table
from twinbench.report.machines import list_usage, name_platform
from twinbench.report.wording import name_pair
from twinbench.text import plural

TITLE = "Arms"

_TERMS = {"exposed": "exposed to", "partly exposed": "partly exposed to", "unknown": "cannot tell"}
_NOTE = (
    "Exposure is what each arm's own kernel reports. A kernel is silent on flaws newer than "
    "itself, and {}."
)


def write(result: Result) -> Iterator[Block]:
    if result.imported:
        return
    yield from (_describe(result, each) for each in result.arms)
    for pair, found in result.differences.items():
        if found:
            lines = [Line([each.what, each.control, each.arm]) for each in found]
            table = Table(["What differs", pair.control, pair.arm], lines)
            terms = {each.what: f"{each.control} -> {each.arm}" for each in found}
            yield Figure("differences", table, [Facts(terms, name_pair(pair))])
    if lines := list(_list_states(result.arms)):
        blind = "a guest cannot see what its host does"
        if result.spec.on_machines:
            blind = "in a virtual machine it cannot see what the hypervisor does"
        yield Paragraph(_NOTE.format(blind), "note")
        header = ["Vulnerability", "Arms", "State", "The kernel says"]
        yield Fold("Every vulnerability, in the kernel's words", [Table(header, lines)])


def _describe(run: Result, result: ArmResult) -> Facts:
    title, terms = f"Arm {result.arm.name}", chosen_settings(result.arm)
    if result.boot is None:
        return Facts(terms, title, "not booted")
    seen, checks = result.boot.observation, result.boot.verification
    machine = run.spec.measured.host.machine_for(result.arm)
    place = f"on {name_machine(machine.uri)} ({name_platform(machine)})" if machine else seen.virt
    state = "verified" if result.verified else "NOT VERIFIED"
    terms |= {"seen by effect": ", ".join(checks.checked), "unchecked": ", ".join(checks.unchecked)}
    terms["not as asked"] = " ".join(f"{x.setting}: {x.reason}" for x in checks.problems)
    if result.arm.copies == "fill":
        terms["copies"] = f"{result.boot.copies}, to fill the host"
    if others := result.arm.neighbours:
        terms["neighbours"] = describe_neighbours(others, result.boot.neighbours)
    terms["microcode revision"] = result.boot.host_facts.microcode or ""
    terms |= list_usage(run, [result.arm]) | _list_exposure(seen)
    if (host := result.boot.host) and seen.virt != "metal":
        terms["host"] = f"Linux {host.kernel}, {plural(host.vcpus, 'CPU')}"
        terms |= {f"host {term}": text for term, text in _list_exposure(host).items()}
    if checker := result.boot.checker:
        terms["spectre-meltdown-checker"] = _findings(checker)
    summary = f"{place}, Linux {seen.kernel}, {_word_size(result.arm, seen, machine)}, {state}"
    return Facts({term: text for term, text in terms.items() if text}, title, summary)


def _word_size(arm: Arm, seen: Observation, machine: MachineSetup | None) -> str:
    siblings = f" ({seen.threads} to a core)" * ((seen.threads or 1) > 1)
    if machine is None:
        return f"{plural(seen.vcpus, 'vCPU')}{siblings}, {format_size(arm.memory or seen.memory)}"
    whole = machine.facts.cpus or seen.vcpus
    cpus = plural(seen.vcpus, "CPU") + siblings
    if arm.vcpus and arm.vcpus < whole:
        cpus = f"{min(arm.vcpus, seen.vcpus)} of its {whole} CPUs"
    memory = format_size(arm.memory) if arm.memory else "all"
    return f"{cpus}, {memory} of its memory"


def _list_exposure(seen: Observation) -> dict[str, str]:
    exposures = find_guest_exposures(seen)
    terms = {
        term: "; ".join(each.full_name for each in exposures if each.protection == protection)
        for protection, term in _TERMS.items()
    }
    if not any(terms.values()):
        terms["exposed to"] = "nothing that its kernel lists" if exposures else "unknown"
    return terms


def _findings(checker: Checker) -> str:
    words = {True: "vulnerable to", None: "cannot tell for", False: "not vulnerable to"}
    groups = {
        title: [each.cve for each in checker.findings if each.vulnerable is state]
        for state, title in words.items()
    }
    listed = (f"{title} {', '.join(cves)}" for title, cves in groups.items() if cves)
    return checker.problem or "; ".join(listed)


def _list_states(arms: Iterable[ArmResult]) -> Iterator[Line]:
    """One line for each thing that is said, however many arms say it."""
    booted = {each.arm.name: each.boot.observation for each in arms if each.boot}
    said: dict[Exposure, list[str]] = defaultdict(list)
    for name, seen in booted.items():
        for exposure in find_guest_exposures(seen):
            said[exposure].append(name)
    for each, names in sorted(said.items(), key=lambda item: item[0].name.lower()):
        who = "all" if len(names) == len(booted) else ", ".join(names)
        state = Cell(each.protection, tone="worse" if each.rank else "")
        yield Line([Cell(each.name, ", ".join(each.cves)), who, state, each.text])
