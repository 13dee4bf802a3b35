"""A bill's result: what each mitigation takes of each point, and what else its switch moved."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from twinbench.analysis.result import Result
from twinbench.analysis.rows import rounds_of
from twinbench.plan.model import Bill, BillItem, Comparison
from twinbench.stats.interval import Interval
from twinbench.stats.judge import Judgement
from twinbench.stats.shares import Rounds, judge_alone, judge_extra, judge_remainder, judge_share
from twinbench.text import one_line
from twinbench.workloads.points import Point


@dataclass(frozen=True)
class BillLine:
    """One line of a waterfall. Its judgement's change is a share of the default arm's time."""

    kind: Literal["item", "alone", "remainder", "total", "both", "smt"]
    title: str
    start: float  # the sum of the shares above it
    judgement: Judgement
    item: BillItem | None = None
    alone_on: "BillLine | None" = None  # the same item, added to an arm that has all others off
    interacts: bool = False  # surely costs more in one of those two settings than in the other

    @property
    def end(self) -> float:
        return self.start + (self.judgement.change or 0)

    @property
    def whisker(self) -> Interval | None:
        """Its own interval, laid around its end."""
        interval = self.judgement.interval
        return interval and Interval(self.start + interval.low, self.start + interval.high)

    @property
    def bracket(self) -> Interval | None:
        """Holds its share both alone off and alone on, as their intervals share an error rate."""
        off, on = self.judgement.interval, self.alone_on and self.alone_on.judgement.interval
        return Interval(min(off.low, on.low), max(off.high, on.high)) if off and on else None


@dataclass(frozen=True)
class Waterfall:
    point: Point
    items: tuple[BillLine, ...]  # the dearest first
    remainder: BillLine
    total: BillLine
    both: BillLine | None = None  # the host's total and the guest's
    smt: BillLine | None = None  # what its loss would add to the default arm's time

    @property
    def steps(self) -> tuple[BillLine, ...]:
        return (*self.items, self.remainder, self.total, *filter(None, (self.both, self.smt)))

    @property
    def lines(self) -> list[BillLine]:
        """Each step, followed by itself alone on."""
        return [line for step in self.steps for line in (step, step.alone_on) if line]


class SideEffect(NamedTuple):
    arm: str
    file: str  # in sysfs
    default: str
    seen: str
    overlaps: str | None  # the title of the item that the file belongs to


def find_waterfalls(result: Result, bill: Bill) -> list[Waterfall]:
    return [_waterfall(result, bill, point) for point in result.spec.points]


def find_side_effects(result: Result, bill: Bill) -> Iterator[SideEffect]:
    """What an arm reports differently from the default, beyond the items that it has off."""
    owners = {file: item.title for item in bill.items for file in item.files}
    expected = {item.arm: item.files for item in bill.items} | {bill.all_off: tuple(owners)}
    for item in bill.items:
        if item.alone_on:
            others = (file for each in bill.items if each != item for file in each.files)
            expected.setdefault(item.alone_on, tuple(others))
    boots = {each.arm.name: each.boot for each in result.arms if each.boot}
    observed = {arm: x.host if bill.side == "host" else x.observation for arm, x in boots.items()}
    default = observed.get(bill.default)
    for arm, files in expected.items():
        if default and (seen := observed.get(arm)):
            for file, line in sorted(default.vulnerabilities.items()):
                before, after = one_line(line), one_line(seen.vulnerabilities.get(file, "nothing"))
                if file not in files and before != after:
                    yield SideEffect(arm, one_line(file), before, after, owners.get(file))


def _waterfall(result: Result, bill: Bill, point: Point) -> Waterfall:
    rows = {
        (row.comparison.control, row.comparison.arm): row
        for row in result.primary_rows
        if row.point.index == point.index
    }
    whole = rows[bill.all_off, bill.default]
    rules = whole.rules

    def share(arm: str) -> Judgement:
        return judge_share(rows[arm, bill.default].judgement, rules)

    def rounds(control: str, arm: str = bill.default) -> Rounds:
        return rounds_of(result.deltas, point, whole.metric, Comparison(control=control, arm=arm))

    items, start = [], 0.0
    for item in sorted(bill.items, key=lambda item: -(share(item.arm).change or 0)):
        line = BillLine("item", item.title, start, share(item.arm), item)
        if item.alone_on:
            own = rows[bill.floor, item.alone_on].rules
            on = judge_alone(rounds(bill.floor), rounds(bill.floor, item.alone_on), own)
            alone = BillLine("alone", "alone on", start, on)
            line = replace(
                line, alone_on=alone, interacts=_differ(line.judgement, on, rules.margin)
            )
        items.append(line)
        start = line.end
    rest = judge_remainder(rounds(bill.all_off), [rounds(x.arm) for x in bill.items], rules)
    both = smt = None
    if bill.both_off:
        both = BillLine("both", "With the guest's", 0, share(bill.both_off))
    if bill.no_smt:
        extra = judge_extra(rows[bill.default, bill.no_smt].judgement, rules)
        smt = BillLine("smt", "SMT off would add", 0, extra)
    remainder = BillLine("remainder", "Unexplained", start, rest)
    total = BillLine("total", "All together", 0, share(bill.all_off))
    return Waterfall(point, tuple(items), remainder, total, both, smt)


def _differ(one: Judgement, other: Judgement, margin: float) -> bool:
    """Intervals that hold together need no further test where they are apart."""
    if not (one.interval and other.interval) or one.doubt or other.doubt:
        return False
    apart = one.interval.high < other.interval.low or other.interval.high < one.interval.low
    return apart and abs((one.change or 0) - (other.change or 0)) > margin
