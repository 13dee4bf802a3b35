"""A fleet's costs, parts and totals as JSON. Add to these keys, never rename or drop."""

from decimal import Decimal

from twinbench.analysis.capacity.advice import Advice
from twinbench.analysis.capacity.needs import Need
from twinbench.analysis.capacity.totals import Addition, Amount, Share, Total, find_addition
from twinbench.analysis.fleet import Fleet


def describe_fleet(advice: Advice, fleet: Fleet | None) -> dict[str, object]:
    return {
        "currency": (fleet and fleet.currency) or None,
        "totals": [_total(total) for total in advice.totals],
    }


def describe_cost(need: Need, fleet: Fleet | None) -> dict[str, object]:
    cost = find_addition(need, fleet).cost if fleet else None
    return {"host_cost": _number(fleet.cost if fleet else None), **_amount("add_cost", cost)}


def _total(total: Total) -> dict[str, object]:
    return {
        **total.comparison.model_dump(),
        "fleet": total.fleet.hosts,
        **_addition(total.net),
        "if_none_freed": total.gross and _addition(total.gross),
        "missing": [share.label for share in total.missing],
        "parts": [_share(share) for share in total.shares],
    }


def _share(share: Share) -> dict[str, object]:
    point = share.point
    return {
        "label": share.label,
        "workload": point and point.workload,
        "params": point and point.params,
        "fleet": share.part.hosts,
        "host_cost": _number(share.part.cost),
        **_addition(share.addition),
        "reason": share.reason,
    }


def _addition(addition: Addition | None) -> dict[str, object]:
    return {
        "decided": addition and addition.decided,
        **_amount("hosts", addition.needed if addition else None),
        **_amount("add_hosts", addition.hosts if addition else None),
        **_amount("add_cost", addition.cost if addition else None),
    }


def _amount(key: str, amount: Amount | None) -> dict[str, object]:
    estimate, low, high = map(_number, amount or (None, None, None))
    return {key: estimate, f"low_{key}": low, f"high_{key}": high}


def _number(value: Decimal | None) -> float | None:
    if value is None:
        return None
    return int(value) if value == int(value) else float(value)
