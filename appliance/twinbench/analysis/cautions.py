"""What a reader must know before trusting a run's numbers."""

from collections.abc import Iterable, Mapping

from twinbench.analysis.failures import find_failing_arms
from twinbench.analysis.rows import SINGLE_BOOT, Row, name_row
from twinbench.model.records import Boot, Event, Invalid
from twinbench.model.spec import Label, Spec
from twinbench.model.status import Status
from twinbench.text import list_words, plural


def find_labels(spec: Spec, boots: Mapping[str, Boot]) -> tuple[Label, ...]:
    labels = []
    if imported := spec.imported:
        text = "Measured elsewhere: no host, arm or boot was seen or verified."
        return (Label("imported", text), *imported.labels)
    if not (host := spec.host):
        return ()
    if spec.emulated:
        text = "These numbers describe the emulator, not this host's hardware."
        labels.append(Label("emulated", f"{text} {host.why_emulated}"))
    if host.nested:
        text = "Xen runs inside a guest, which charges HVM and PVH for exits that PV avoids."
        labels.append(Label("nested", text))
    elif host.host_is_guest:
        text = "This host is itself a virtual machine, where every exit from a guest costs more."
        labels.append(Label("nested", text))
    forced = [
        f"Arm {name}: {sentence}"
        for name, boot in boots.items()
        for sentence in boot.verification.forced
    ]
    if forced:
        labels.append(Label("forced", " ".join(forced)))
    return tuple(labels)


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
    for caveat, arms in _by_sentence(caveats).items():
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


def _by_sentence(of_arm: Mapping[str, Iterable[str]]) -> dict[str, str]:
    """Each sentence once, with all the arms that it is about."""
    arms: dict[str, list[str]] = {}
    for name, sentences in of_arm.items():
        for sentence in sentences:
            arms.setdefault(sentence, []).append(name)
    return {
        sentence: f"arm{'s' * (len(names) > 1)} {list_words(names, len(names))}"
        for sentence, names in arms.items()
    }
