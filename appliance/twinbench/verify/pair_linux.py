"""Each known switch on which two arms were asked to differ must show a difference of its own."""

from collections.abc import Iterator

from twinbench.mitigations.observation import Observation
from twinbench.mitigations.switches import (
    HIDES_FLAG,
    SWITCHES,
    VERW,
    Request,
    isolates,
    read_requests,
)
from twinbench.verify import causes, siblings
from twinbench.verify.linux import out_of_reach
from twinbench.verify.outcomes import ArmSeen, Problem, against
from twinbench.verify.smt import asks_for_no_smt, explain_same_threads

# Switches that share a mechanism are judged as one: a portable plan names all of VERW's,
# though few CPUs are affected by all.
_GROUPS = (VERW, *((name,) for name in SWITCHES if name not in VERW))


def departures(cmdline: str) -> dict[str, str]:
    """The value of each known switch that is not left at its default."""
    requests = read_requests(cmdline)
    return {name: request.value for name, request in requests.items() if request.value != "auto"}


def compare_switches(control: ArmSeen, arm: ArmSeen) -> Iterator[Problem]:
    ours, theirs = departures(control.asked.cmdline), departures(arm.asked.cmdline)
    differing = {name for name in SWITCHES if ours.get(name) != theirs.get(name)}
    under_pv = [side.seen.virt == "xen-pv" for side in (control, arm)]
    for group in _GROUPS:
        if differing.isdisjoint(group):
            continue
        first, second = _requests(control, group), _requests(arm, group)
        setting = against(*(" ".join(r.text for r in each) for each in (first, second)))
        if group == ("pti",) and any(under_pv):
            if all(under_pv):  # with one PV arm, pti= is the other arm's counterpart of xpti=
                yield causes.pti_under_pv(setting)
        elif group[0] in HIDES_FLAG and sum(under_pv) == 1:
            continue  # Xen hides the flag from a PV guest, so the other arm may drop it to match
        elif "mitigations" in differing and SWITCHES[group[0]].file:
            continue  # beside mitigations=, a switch may be there to keep its mitigation equal
        elif _look_alike(group, differing, control.seen, arm.seen):
            skipped = group == ("spec_rstack_overflow",) and any(
                siblings.skips_srso(side.seen) for side in (control, arm)
            )
            if not skipped:
                yield _explain(setting, [*second, *first], arm.seen)
            elif control.seen.threads == arm.seen.threads:  # else it keeps the mitigation equal
                yield siblings.explain_skipped_srso(setting, arm.seen)
        elif group == ("spectre_v2_user",) and control.seen.threads == arm.seen.threads:
            for side, requests in ((control, first), (arm, second)):
                if any(siblings.misses_stibp(request, side.seen) for request in requests):
                    yield siblings.explain_missing_stibp(setting, side.seen)


def _requests(side: ArmSeen, group: tuple[str, ...]) -> list[Request]:
    return [request for name, request in read_requests(side.asked.cmdline).items() if name in group]


def _look_alike(
    group: tuple[str, ...], differing: set[str], a: Observation, b: Observation
) -> bool:
    name = group[0]
    same_cpus = (a.vcpus, a.threads) == (b.vcpus, b.threads)
    a, b = siblings.without_idle_parts(a), siblings.without_idle_parts(b)
    if name in HIDES_FLAG:
        return (HIDES_FLAG[name] in a.cpu_flags) == (HIDES_FLAG[name] in b.cpu_flags)
    if name == "nosmt":
        return same_cpus
    if name == "pti":
        return isolates(a) == isolates(b) and SWITCHES[name].read(a) == SWITCHES[name].read(b)
    if not a.vulnerabilities or not b.vulnerabilities:
        return False  # nothing to look at, so the words count as unchecked
    if name == "mitigations":
        own = {SWITCHES[other].file for other in differing}
        files = (a.vulnerabilities.keys() | b.vulnerabilities.keys()) - own
        same_lines = all(
            a.vulnerabilities.get(file) == b.vulnerabilities.get(file) for file in files
        )
        return same_lines and same_cpus
    requests = (*read_requests(a.cmdline).values(), *read_requests(b.cmdline).values())
    asks_nosmt = any(each.switch.name in group and asks_for_no_smt(each) for each in requests)
    threads_went = asks_nosmt and not same_cpus
    return not threads_went and all(SWITCHES[n].read(a) == SWITCHES[n].read(b) for n in group)


def _explain(setting: str, requests: list[Request], seen: Observation) -> Problem:
    request = next(request for request in requests if request.value != "auto")
    switch = request.switch
    if switch.name in HIDES_FLAG:
        return causes.no_such_feature(setting, HIDES_FLAG[switch.name], seen.virt)
    if switch.name == "pti":
        return _explain_isolation(setting, seen)
    if asks_for_no_smt(request):
        return explain_same_threads(setting, request, seen)
    fix = "Remove it, or give both arms the same word."
    if seen.threads == 1 and "no_cross_thread" in request.options:
        reason = "It changed no mitigation: the machines have no sibling threads to keep apart."
        fix = siblings.how_to_get_siblings(seen)
    elif switch.name == "mitigations":
        reason = "It changed no mitigation: on this CPU, both arms run with the same ones."
    elif cause := out_of_reach(request, seen):
        reason = cause
    elif all(each.switch.state(seen) == "not-affected" for each in requests):
        reason = f"This CPU is not affected by {switch.name}, so there is nothing to switch."
        fix = causes.NEEDS_AFFECTED_CPU
    elif not switch.read(seen):
        reason = f"Neither arm's {switch.file} file shows that mitigation."
    else:
        reason = f"In both arms {switch.file} says '{switch.read(seen)}'."
        if switch.state(seen) == "on" and request.value != "off":
            fix = f"It is on in both: set {switch.name}=off in one arm."
        elif switch.needs and "mitigations=off" not in seen.cmdline:
            reason += f" The mitigation needs {switch.needs}."
    return Problem(setting=setting, reason=reason, fix=fix)


def _explain_isolation(setting: str, seen: Observation) -> Problem:
    if isolates(seen):
        reason = "Isolation is on in both arms: it is the default on this CPU."
    elif SWITCHES["pti"].state(seen) == "not-affected":
        reason = "Isolation is off in both arms: Meltdown does not affect this CPU."
    else:
        reason = "Isolation is off in both arms."
    return Problem(setting=setting, reason=reason, fix="Compare pti=off with pti=on.")
