"""The hosts to add and their cost: for one point, and summed over the parts of a mix."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from twinbench.analysis.capacity.needs import Need, Unanswered
from twinbench.analysis.fleet import Fleet, Part
from twinbench.analysis.result import Result
from twinbench.plan.model import Comparison
from twinbench.workloads.points import Point


class Amount(NamedTuple):
    """Of hosts or of money."""

    estimate: Decimal
    low: Decimal
    high: Decimal

    def times(self, factor: Decimal) -> "Amount":
        return Amount(*(each * factor for each in self))

    def at_least_zero(self) -> "Amount":
        return Amount(*(max(each, Decimal(0)) for each in self))


@dataclass(frozen=True)
class Addition:
    today: int
    hosts: Amount  # to add; below zero where hosts are freed
    cost: Amount | None
    decided: bool  # or else only its range is worth showing

    @property
    def needed(self) -> Amount:
        return Amount(*(each + self.today for each in self.hosts))


@dataclass(frozen=True)
class Share:
    """One part's, in one comparison."""

    part: Part
    point: Point | None
    addition: Addition | None = None
    reason: str | None = None  # why it has no addition

    @property
    def label(self) -> str:
        return self.point.label if self.point else self.part.name


@dataclass(frozen=True)
class Total:
    fleet: Fleet
    comparison: Comparison
    shares: tuple[Share, ...]
    net: Addition | None = None  # unless a part has no figure
    gross: Addition | None = None  # if freed hosts count for nothing

    @property
    def missing(self) -> list[Share]:
        return [share for share in self.shares if not share.addition]


def find_addition(need: Need, fleet: Fleet) -> Addition:
    extras = (need.extra, *need.interval)
    hosts = Amount(*(Decimal(fleet.hosts_for(extra) - fleet.hosts) for extra in extras))
    cost = None if fleet.cost is None else hosts.times(fleet.cost)
    return Addition(fleet.hosts, hosts, cost, need.decided)


def find_totals(result: Result, answers: Sequence[Need | Unanswered]) -> tuple[Total, ...]:
    fleet = result.fleet
    if not (fleet and fleet.parts):
        return ()
    pairs = result.spec.plan.comparisons
    return tuple(
        _total(fleet, pair, [each for each in answers if each.row.comparison == pair])
        for pair in pairs
    )


def _total(fleet: Fleet, pair: Comparison, answers: Sequence[Need | Unanswered]) -> Total:
    shares = tuple(_share(fleet, part, answers) for part in fleet.parts)
    additions = [share.addition for share in shares if share.addition]
    if len(additions) < len(shares):
        return Total(fleet, pair, shares)
    hosts = [each.hosts for each in additions]
    costs = [each.cost for each in additions if each.cost]
    # Another target utilisation adds hosts even where the arm changes nothing.
    pools = (Fleet(part.hosts, fleet.utilisation, fleet.target) for part in fleet.parts)
    unchanged = sum(pool.hosts_for(0) - pool.hosts for pool in pools)
    added = _add(hosts)
    decided = not added.low <= unchanged <= added.high
    net = Addition(fleet.hosts, added, _add(costs) if costs else None, decided)
    bought = _add(map(Amount.at_least_zero, hosts))
    spent = _add(map(Amount.at_least_zero, costs)) if costs else None
    is_sure = any(each.decided and each.hosts.low > 0 for each in additions)
    return Total(fleet, pair, shares, net, Addition(fleet.hosts, bought, spent, is_sure))


def _share(fleet: Fleet, part: Part, answers: Sequence[Need | Unanswered]) -> Share:
    answer = next((each for each in answers if each.row.point.index == part.point), None)
    own = answer and fleet.running(answer.row.point.index)
    if not (answer and own):
        return Share(part, None, reason="it is not in this run")
    if isinstance(answer, Unanswered):
        return Share(part, answer.row.point, reason=answer.reason)
    return Share(part, answer.row.point, find_addition(answer, own))


def _add(amounts: Iterable[Amount]) -> Amount:
    """A run's intervals hold all at once, so their bounds add up whatever their correlation."""
    return Amount(*(sum(column, Decimal(0)) for column in zip(*amounts, strict=True)))
