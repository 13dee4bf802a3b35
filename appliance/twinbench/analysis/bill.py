"""A bill's result: what each mitigation takes of each point, and what else its switch moved."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from twinbench.analysis.result import Result
from twinbench.analysis.rows import Row, rounds_of
from twinbench.plan.model import Bill, BillItem
from twinbench.stats.interval import Interval
from twinbench.stats.judge import Judgement
from twinbench.stats.shares import judge_remainder, judge_share
from twinbench.text import one_line
from twinbench.workloads.points import Point


@dataclass(frozen=True)
class BillLine:
    """One line of a waterfall. Its judgement's change is a share of the default arm's time."""

    kind: Literal["item", "remainder", "total"]
    title: str
    start: float  # the sum of the shares above it
    judgement: Judgement
    item: BillItem | None = None

    @property
    def end(self) -> float:
        return self.start + (self.judgement.change or 0)

    @property
    def whisker(self) -> Interval | None:
        """Its own interval, laid around its end."""
        interval = self.judgement.interval
        return interval and Interval(self.start + interval.low, self.start + interval.high)


@dataclass(frozen=True)
class Waterfall:
    point: Point
    items: tuple[BillLine, ...]  # the dearest first
    remainder: BillLine
    total: BillLine

    @property
    def steps(self) -> tuple[BillLine, ...]:
        return (*self.items, self.remainder, self.total)


class SideEffect(NamedTuple):
    arm: str
    file: str  # in sysfs
    default: str
    seen: str
    overlaps: str | None  # the title of the item that the file belongs to


def find_waterfalls(result: Result, bill: Bill) -> list[Waterfall]:
    rows = {(row.point.index, row.comparison.control): row for row in result.primary_rows}
    return [
        _waterfall(result, bill, {arm: row for (at, arm), row in rows.items() if at == point.index})
        for point in result.spec.points
    ]


def find_side_effects(result: Result, bill: Bill) -> Iterator[SideEffect]:
    """What an item's arm reports differently beyond that item, and all-off beyond them all."""
    owners = {file: item.title for item in bill.items for file in item.files}
    expected = {item.arm: item.files for item in bill.items} | {bill.all_off: tuple(owners)}
    observed = {each.arm.name: each.boot.observation for each in result.arms if each.boot}
    default = observed.get(bill.default)
    for arm, files in expected.items():
        if default and (seen := observed.get(arm)):
            for file, line in sorted(default.vulnerabilities.items()):
                before, after = one_line(line), one_line(seen.vulnerabilities.get(file, "nothing"))
                if file not in files and before != after:
                    yield SideEffect(arm, one_line(file), before, after, owners.get(file))


def _waterfall(result: Result, bill: Bill, rows: dict[str, Row]) -> Waterfall:
    point, metric = rows[bill.all_off].point, rows[bill.all_off].metric
    rules = rows[bill.all_off].rules
    shares = {arm: judge_share(row.judgement, rules) for arm, row in rows.items()}
    items, start = [], 0.0
    for item in sorted(bill.items, key=lambda item: -(shares[item.arm].change or 0)):
        items.append(BillLine("item", item.title, start, shares[item.arm], item))
        start = items[-1].end
    total, *parts = (
        rounds_of(result.deltas, point, metric, rows[arm].comparison)
        for arm in (bill.all_off, *(item.arm for item in bill.items))
    )
    return Waterfall(
        point,
        tuple(items),
        BillLine("remainder", "Unexplained", start, judge_remainder(total, parts, rules)),
        BillLine("total", "All together", 0, shares[bill.all_off]),
    )
