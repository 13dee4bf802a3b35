"""What each arm reported about itself, and what it leaves exposed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from twinbench.analysis.result import ArmResult, Result
from twinbench.analysis.settings import chosen_settings
from twinbench.mitigations.exposure import Exposure, find_guest_exposures
from twinbench.mitigations.observation import Observation
from twinbench.model.host import MachineSetup
from twinbench.plan.copies import describe_neighbours
from twinbench.plan.model import Arm
from twinbench.plan.ssh_address import name_machine
from twinbench.plan.units import format_size
from twinbench.report.blocks import Block, Cell, Facts, Fold, Line, Paragraph, Table
from twinbench.report.machines import list_usage, name_platform
from twinbench.text import plural

TITLE = "Arms"

_TERMS = {"exposed": "exposed to", "partly exposed": "partly exposed to", "unknown": "cannot tell"}
_CHECKER = "spectre-meltdown-checker"
_FINDINGS = {True: "vulnerable to", None: "cannot tell for", False: "not vulnerable to"}
_NOTE = (
    "Exposure is what each arm's own kernel reports. A kernel is silent on flaws newer than "
    "itself, and {}."
)


class _Flaw(NamedTuple):
    term: str
    name: str
    cves: str = ""


def write(result: Result) -> Iterator[Block]:
    if result.imported:
        return
    flaws = [_list_flaws(each) for each in result.arms]
    shared = [flaw for flaw in flaws[0] if all(flaw in own for own in flaws)]
    for each, own in zip(result.arms, flaws, strict=True):
        yield _describe(result, each, _group(flaw for flaw in own if flaw not in shared))
    if shared:
        checked = [flaw for flaw in shared if flaw.term.startswith(_CHECKER)]
        brief = [flaw._replace(cves="") for flaw in shared if flaw not in checked]
        if checked:
            brief.append(_Flaw(_CHECKER, f"the same for {plural(len(checked), 'CVE')}"))
        yield Facts(_group(brief), "All arms")
        if checked:
            yield Fold(f"What {_CHECKER} says of all arms", [Facts(_group(checked))])
    if lines := list(_list_states(result.arms)):
        blind = "a guest cannot see what its host does"
        if result.spec.on_machines:
            blind = "in a virtual machine it cannot see what the hypervisor does"
        yield Paragraph(_NOTE.format(blind), "note")
        header = ["Vulnerability", "Arms", "State", "The kernel says"]
        yield Fold("Every vulnerability, in the kernel's words", [Table(header, lines)])


def _describe(run: Result, result: ArmResult, flaws: dict[str, str]) -> Facts:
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
    terms |= list_usage(run, [result.arm])
    if (host := result.boot.host) and seen.virt != "metal":
        terms["host"] = f"Linux {host.kernel}, {plural(host.vcpus, 'CPU')}"
    terms |= flaws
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


def _list_flaws(result: ArmResult) -> list[_Flaw]:
    if not (boot := result.boot):
        return []
    flaws = _list_exposure(boot.observation)
    if boot.host and boot.observation.virt != "metal":
        flaws += [flaw._replace(term=f"host {flaw.term}") for flaw in _list_exposure(boot.host)]
    if boot.checker and boot.checker.problem:
        flaws.append(_Flaw(f"the {_CHECKER}", boot.checker.problem))
    for each in boot.checker.findings if boot.checker else ():
        flaws.append(_Flaw(f"{_CHECKER}, {_FINDINGS[each.vulnerable]}", each.cve))
    return flaws


def _list_exposure(seen: Observation) -> list[_Flaw]:
    exposures = find_guest_exposures(seen)
    return [
        _Flaw(term, each.name, each.full_name.removeprefix(each.name))
        for protection, term in _TERMS.items()
        for each in exposures
        if each.protection == protection
    ] or [_Flaw("exposed to", "nothing that its kernel lists" if exposures else "unknown")]


def _group(flaws: Iterable[_Flaw]) -> dict[str, str]:
    names = defaultdict(list)
    for term, name, cves in flaws:
        names[term].append(name + cves)
    return {term: "; ".join(each) for term, each in names.items()}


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
