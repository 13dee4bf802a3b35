"""The `bill` key of a result. Scripts are written against it: add keys, never rename or drop."""

from twinbench.analysis.bill import BillLine, find_side_effects, find_waterfalls
from twinbench.analysis.result import Result
from twinbench.plan.model import Bill
from twinbench.stats.figures import as_bounds, as_percent


def describe_bill(bill: Bill, result: Result | None) -> dict[str, object]:
    """There is no result where there was nothing to bill."""
    effects = find_side_effects(result, bill) if result else ()
    return bill.model_dump() | {
        "side_effects": [effect._asdict() for effect in effects],
        "waterfalls": [
            {
                "workload": each.point.workload,
                "params": each.point.params,
                "metric": each.point.definition.primary.name,
                "items": list(map(_item, each.items)),
                "remainder": _step(each.remainder),
                "total": _step(each.total),
                "both": each.both and _step(each.both),
                "smt": each.smt and _step(each.smt),
            }
            for each in (find_waterfalls(result, bill) if result else ())
        ],
    }


def _item(step: BillLine) -> dict[str, object]:
    return _step(step) | {
        "alone_on": step.alone_on and _step(step.alone_on),
        "bracket": step.bracket and as_bounds(step.bracket),
        "interacts": step.interacts,
    }


def _step(step: BillLine) -> dict[str, object]:
    judgement = step.judgement
    return {
        **({"arm": step.item.arm, "switch": step.item.switch} if step.item else {}),
        "title": step.title,
        "rounds": judgement.rounds,
        "share_pct": as_percent(judgement.change),
        **as_bounds(judgement.interval),
        "verdict": judgement.verdict,
        "withheld": judgement.withheld,
    }
