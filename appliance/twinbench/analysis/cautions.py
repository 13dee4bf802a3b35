"""What a reader must know before trusting a run's numbers."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from typing import TypeVar

from twinbench.analysis.failures import find_failing_arms
from twinbench.analysis.rows import SINGLE_BOOT, Row, name_row
from twinbench.analysis.unlike import Unlikeness, find_unlike
from twinbench.errors import PlanError
from twinbench.model.host import HostFacts
from twinbench.model.records import Boot, Event, Invalid
from twinbench.model.spec import Label, Spec
from twinbench.model.status import Status
from twinbench.plan.reader import read_plan
from twinbench.text import list_words, plural

T = TypeVar("T")

_MACHINES = (
    "The arms ran on different machines. This compares those machines, and not their kinds: one "
    "virtual machine is no sample of a hypervisor, nor is one server of its model."
)
_THESE_BOOTS = " Nothing was rebooted, so the intervals cover only these boots of them."


def find_labels(
    spec: Spec, boots: Mapping[str, Boot], facts: HostFacts, stored: Spec
) -> tuple[Label, ...]:
    """`stored` is `spec` with nothing hidden."""
    labels = []
    if imported := spec.imported:
        text = "Measured elsewhere: no host, arm or boot was seen or verified."
        return (Label("imported", text), *imported.labels)
    if not (host := spec.host):
        return ()
    if spec.explains:
        text = "These trials ran under a profiler, and count for no verdict of run"
        labels.append(Label("profiled", f"{text} {spec.explains.run}."))
    if spec.emulated:
        text = "These numbers describe the emulator, not this host's hardware."
        labels.append(Label("emulated", f"{text} {host.why_emulated}"))
    if host.nested:
        text = "Xen runs inside a guest, which charges HVM and PVH for exits that PV avoids."
        labels.append(Label("nested", text))
    elif host.host_is_guest and not spec.on_machines:
        text = "This host is itself a virtual machine, where every exit from a guest costs more."
        labels.append(Label("nested", text))
    if _compares_machines(spec):
        labels.append(Label("machines", _MACHINES + _THESE_BOOTS * (not host.by_boot)))
    forced = [
        f"Arm {name}: {sentence}"
        for name, boot in boots.items()
        for sentence in boot.verification.forced
    ]
    if forced:
        labels.append(Label("forced", " ".join(forced)))
    if unlike := " ".join(_word_unlike(spec, boots, facts, stored)):
        labels.append(Label("unlike", f"Guests mitigate differently from their host. {unlike}"))
    return tuple(labels)


def _compares_machines(spec: Spec) -> bool:
    plan = spec.plan
    return any(spec.spans_machines(x.control, x.arm) for x in plan.comparisons) or any(
        spec.spans_machines(x.first.arm, x.second.arm) for x in plan.interactions
    )


def _word_unlike(
    spec: Spec, boots: Mapping[str, Boot], facts: HostFacts, stored: Spec
) -> Iterator[str]:
    qemu, found = spec.measured.host.versions.get("qemu", ""), {}
    for arm, own in zip(spec.plan.arms, stored.plan.arms, strict=True):
        if (boot := boots.get(arm.name)) and arm.virt == "kvm":
            host = boot.host_facts if boot.host_facts.vulnerabilities else facts
            chose = arm.threads == 1 and own.name in _arms_with_threads(stored.plan_text)
            found[arm.name] = find_unlike(arm, boot.observation, host, qemu, chose_threads=chose)
    by_arms: dict[str, list[Unlikeness]] = {}
    for each, arms in _with_arms(found).items():
        by_arms.setdefault(arms, []).append(each)
    for arms, findings in by_arms.items():
        yield f"In {arms}:"
        for fix, alike in groupby(findings, key=lambda each: each.fix):
            yield from (*(each.cause for each in alike), fix)


@lru_cache(8)
def _arms_with_threads(plan_text: str) -> set[str]:
    """Those that set it themselves. In a run's own plan, every arm has been given a number."""
    try:
        return {arm.name for arm in read_plan(plan_text, "").arms if arm.threads}
    except PlanError:
        return set()


def find_warnings(
    spec: Spec,
    status: Status,
    events: Iterable[Event],
    invalid: Iterable[Invalid],
    rows: Iterable[Row],
    boots: Mapping[str, Boot],
) -> dict[object, str]:
    """Each under a key that stays the same while its counts grow."""
    warnings: dict[object, str] = {x.arm: x.text for x in find_failing_arms(spec, status.faults)}
    warnings |= {event.id: event.text for event in events if event.kind == "warning"}
    caveats = {name: boot.verification.caveats for name, boot in boots.items()}
    for caveat, arms in _with_arms(caveats).items():
        warnings["caveat", caveat] = f"In {arms}, {caveat}"
    for index, reason in status.dropped.items():
        warnings["dropped", index] = (
            f"{spec.points[index].label} was dropped from the run: {reason}"
        )
    for name in status.skipped:
        warnings["skipped", name] = (
            f"{name} was skipped by the operator; its complete rounds are kept."
        )
    for index, arm, count, reason in invalid:
        where = f"{spec.points[index].label} in arm {arm}"
        warnings[index, arm] = f"{where} had {plural(count, 'invalid trial')}; the first: {reason}"
    doubted: dict[tuple[str, bool], list[str]] = {}
    for row in (row for row in rows if row.judged):
        if (doubt := row.judgement.doubt) and doubt != SINGLE_BOOT:  # which the import told
            doubted.setdefault((doubt, bool(row.judgement.withheld)), []).append(
                name_row(spec, row)
            )
    for (doubt, withheld), names in doubted.items():
        state = f" stay{'s' * (len(names) == 1)} undecided" * withheld
        warnings["doubted", withheld, *names] = f"{list_words(names)}{state}: {doubt}."
    return warnings


def _with_arms(of_arm: Mapping[str, Iterable[T]]) -> dict[T, str]:
    """Each finding once, with all the arms that it is about."""
    arms: dict[T, list[str]] = {}
    for name, findings in of_arm.items():
        for finding in findings:
            arms.setdefault(finding, []).append(name)
    return {
        finding: f"arm{'s' * (len(names) > 1)} {list_words(names, len(names))}"
        for finding, names in arms.items()
    }
