"""A fleet's hosts to add and their cost, in sentences."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from twinbench.analysis.capacity.needs import Need
from twinbench.analysis.capacity.totals import Addition, Amount, Total, find_addition
from twinbench.analysis.fleet import Fleet
from twinbench.stats.figures import format_share
from twinbench.text import plural

_MOST_TOTALS = 3  # that get a sentence each


def format_money(amount: Decimal, currency: str) -> str:
    """Exact, since it is a whole number of hosts times a cost that was given."""
    places = -int(amount.normalize().as_tuple().exponent)
    digits = f"{abs(amount):,.{max(places, 2) if places > 0 else 0}f}"
    sign = "-" * (amount < 0)
    return f"{sign}{digits} {currency}" if currency.isalpha() else f"{sign}{currency}{digits}"


def state_cost(need: Need, fleet: Fleet | None) -> Iterator[str]:
    """For a fleet that runs one workload."""
    if fleet and fleet.cost and (addition := find_addition(need, fleet)).cost:
        each = format_money(fleet.cost, fleet.currency)
        yield f"At {each} a host, that {_word_cost(addition.cost, addition.decided, fleet)}."


def state_totals(totals: Sequence[Total]) -> Iterator[str]:
    if len(totals) <= _MOST_TOTALS:
        yield from (state_total(total, len(totals) > 1) for total in totals)
        return
    sums = [(each.net.cost or each.net.hosts, each) for each in totals if each.net]
    if sums:
        yield f"Of the fleet's {plural(len(sums), 'total')}, this one can be the largest."
        yield state_total(max(sums, key=lambda pair: pair[0].high)[1], True)
    if lacking := [each for each in totals if not each.net]:
        yield state_total(lacking[0], True)
        if lacking[1:]:
            yield f"There is none for {plural(len(lacking) - 1, 'more comparison')} either."


def state_total(total: Total, with_arms: bool) -> str:
    fleet, pair, net, gross = total.fleet, total.comparison, total.net, total.gross
    arms = f" with arm '{pair.arm}' in place of '{pair.control}'" * with_arms
    if not (net and gross):
        reasons = " ".join(f"No figure for {x.label}: {x.reason}." for x in total.missing)
        return f"The fleet has no total{arms}. {reasons}"
    level = ""
    if fleet.target and fleet.target != fleet.utilisation:
        level = f" at a utilisation of {format_share(fleet.target)}"
    text = (
        f"To do the same work{arms}{level}, the fleet of {fleet.hosts:,} "
        f"needs {_word_addition(net, fleet)}."
    )
    frees = any(share.addition and share.addition.hosts.high < 0 for share in total.shares)
    if gross.hosts != net.hosts and gross.hosts.high and (frees or gross.hosts.low):
        text += (
            " If the hosts that a part frees cannot be used or given up, it needs "
            f"{_word_addition(gross, fleet)}."
        )
    return text


def _word_addition(addition: Addition, fleet: Fleet) -> str:
    estimate, low, high = addition.hosts
    if low == high:
        hosts = _word_hosts(estimate)
    elif addition.decided:
        hosts = f"{_word_hosts(estimate)} (95% interval {_word_range(low, high)})"
    else:
        hosts = f"{_word_range(low, high)} hosts (95% interval)"
    if not addition.cost or not any(addition.cost):
        return hosts
    return f"{hosts}, which {_word_cost(addition.cost, addition.decided, fleet)}"


def _word_hosts(count: Decimal) -> str:
    noun = "host" if abs(count) == 1 else "hosts"
    return f"{abs(count):,} {'more' if count > 0 else 'fewer'} {noun}" if count else "no more hosts"


def _word_range(low: Decimal, high: Decimal) -> str:
    if low >= 0:
        return f"{low:,} to {high:,} more"
    return f"{-low:,} fewer to {high:,} more" if high > 0 else f"{abs(high):,} to {-low:,} fewer"


def _word_cost(cost: Amount, decided: bool, fleet: Fleet) -> str:
    saves = cost.low < 0 and cost.high <= 0
    shown = Amount(-cost.estimate, -cost.high, -cost.low) if saves else cost
    estimate, low, high = (format_money(each, fleet.currency) for each in shown)
    verb = "saves" if saves else "costs"
    if low == high:
        return f"{verb} {estimate}"
    return f"{verb} {estimate} ({low} to {high})" if decided else f"{verb} {low} to {high}"
