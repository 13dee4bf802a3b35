"""What a reader must know before trusting a run's numbers."""

from collections.abc import Iterable, Mapping

from twinbench.analysis.failures import find_failing_arms
from twinbench.analysis.rows import SINGLE_BOOT, Row, name_row
from twinbench.model.records import Boot, Event
from twinbench.model.spec import Label, Spec
from twinbench.model.status import Status
from twinbench.text import list_words, plural


def find_labels(spec: Spec, boots: Mapping[str, Boot]) -> tuple[Label, ...]:
    labels = []
    if spec.imported:
        text = "Measured elsewhere: no host, arm or boot was seen or verified."
        return (Label("imported", text), *spec.exported_labels)
    if spec.emulated:
        text = "These numbers describe the emulator, not this host's hardware."
        labels.append(Label("emulated", f"{text} {spec.bench.why_emulated or ''}".strip()))
    if spec.bench.nested:
        text = "Xen runs inside a guest, which charges HVM and PVH for exits that PV avoids."
        labels.append(Label("nested", text))
    elif spec.bench.host_is_guest:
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
    invalid: Iterable[tuple[int, str, int, str]],
    rows: Iterable[Row],
) -> tuple[str, ...]:
    warnings = [each.text for each in find_failing_arms(spec, status.faults)]
    warnings += [event.text for event in events if event.kind == "warning"]
    for index, reason in status.dropped.items():
        warnings.append(f"{spec.points[index].label} was dropped from the run: {reason}")
    for workload in status.skipped:
        warnings.append(f"{workload} was skipped by the operator; its complete rounds are kept.")
    for index, arm, count, reason in invalid:
        where = f"{spec.points[index].label} in arm {arm}"
        warnings.append(f"{where} had {plural(count, 'invalid trial')}; the first: {reason}")
    doubted: dict[tuple[str, bool], list[str]] = {}
    for row in (row for row in rows if row.judged):
        if (doubt := row.judgement.doubt) and doubt != SINGLE_BOOT:  # which the import told
            doubted.setdefault((doubt, bool(row.judgement.withheld)), []).append(
                name_row(spec, row)
            )
    for (doubt, withheld), names in doubted.items():
        state = f" stay{'s' * (len(names) == 1)} undecided" * withheld
        warnings.append(f"{list_words(names)}{state}: {doubt}.")
    return tuple(warnings)
