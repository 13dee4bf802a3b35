"""Rows under headings, so that their own names are short enough to read."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from twinbench.analysis.rows import Row
from twinbench.plan.model import Comparison, Plan
from twinbench.report.wording import name_sides
from twinbench.workloads.params import as_written
from twinbench_tui.watching.entries import TableEntry

_VERDICTS = ("worse", "better", "differs", "undecided", "same")


class TableLine(NamedTuple):
    name: str
    entry: TableEntry | None = None  # None for a heading
    indented: bool = False


def group_entries(plan: Plan, entries: Sequence[TableEntry], room: int) -> list[TableLine]:
    """`room` is the most that a name can take."""
    if len(plan.comparisons) > 1:
        return _by_point(plan, entries)
    if all(len(entry.name) <= room for entry in entries):
        return list_flat(plan, entries, room)
    return _by_workload(entries)


def list_flat(plan: Plan, entries: Sequence[TableEntry], room: int) -> list[TableLine]:
    return [TableLine(_brief(plan, entry, room), entry) for entry in entries]


def group_by_verdict(plan: Plan, entries: Sequence[TableEntry], room: int) -> list[TableLine]:
    lines = []
    for verdict in dict.fromkeys([*_VERDICTS, *(entry.verdict for entry in entries)]):
        if found := [entry for entry in entries if entry.verdict == verdict]:
            lines.append(TableLine(f"{verdict} ({len(found)})"))
            lines += [TableLine(_brief(plan, entry, room), entry, True) for entry in found]
    return lines


def _brief(plan: Plan, entry: TableEntry, room: int) -> str:
    """With no heading to lean on, a long name keeps what tells it from its neighbours."""
    point = entry.point
    if len(entry.name) <= room or not isinstance(entry.source, Row):
        return entry.name
    pair = [_name_pair(plan, entry.comparison)] if len(plan.comparisons) > 1 else []
    values = map(as_written, point.params.values())
    return " ".join([point.workload, *values, *pair, *_other_metric(entry)])


def _name_pair(plan: Plan, pair: Comparison) -> str:
    if plan.bill and pair.arm == plan.bill.default:  # as most rows have it
        return pair.control
    one_control = all(each.control == pair.control for each in plan.comparisons)
    return pair.arm if one_control else f"{pair.arm} vs {pair.control}"


def _by_point(plan: Plan, entries: Sequence[TableEntry]) -> list[TableLine]:
    lines = []
    for label, group in groupby(entries, key=lambda entry: entry.point.label):
        lines.append(TableLine(label))
        for entry in group:
            source, pair = entry.source, entry.comparison
            if isinstance(source, Row):
                name = _name_pair(plan, pair)
            else:
                first, second = name_sides(source)
                name = f"Δ {pair.arm} : {first}" if source.base else f"Δ {second} : {first}"
            lines.append(TableLine(" ".join([name, *_other_metric(entry)]), entry, indented=True))
    return lines


def _by_workload(entries: Sequence[TableEntry]) -> list[TableLine]:
    """The heading names the parameters, and each row gives their values."""
    lines = []
    for (workload, *params), group in groupby(
        entries, key=lambda entry: (entry.point.workload, *entry.point.params)
    ):
        if params:
            lines.append(TableLine(f"{workload} by {', '.join(params)}"))
        for entry in group:
            values = ", ".join(map(as_written, entry.point.params.values()))
            name = " ".join([values or workload, *_other_metric(entry)])
            if not isinstance(entry.source, Row):
                name = f"Δ {values} : {name_sides(entry.source)[0]}"
            lines.append(TableLine(name, entry, indented=bool(params)))
    return lines


def _other_metric(entry: TableEntry) -> list[str]:
    return [entry.metric.name] * (entry.metric != entry.point.definition.primary)
