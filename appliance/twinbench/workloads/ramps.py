"""Rates that a plan gives as a share of the control's saturation."""

from collections.abc import Mapping

from twinbench.stats.delta import Limit
from twinbench.workloads.definition import variable
from twinbench.workloads.params import label_point
from twinbench.workloads.points import Point

SATURATION_METRIC = "throughput"
_FULL_RATES: dict[int, str] = {
    Limit.NONE: "the control's saturation",
    Limit.OTHER: "the driver's or the link's limit",
    Limit.DRIVER: "the driver's limit",
    Limit.LINK: "the link's limit",
    Limit.DOM0: "dom0's limit",
}


def name_full_rate(limit: int | None) -> str:
    """What 100% is, after a pilot that met this limit."""
    return _FULL_RATES[limit or Limit.NONE]


def find_shares(point: Point) -> dict[str, float]:
    """Variable -> fraction."""
    rates = map(variable, point.definition.rates)
    return {name: float(point.env[name][:-1]) / 100 for name in rates if "%" in point.env[name]}


def ramp_name(point: Point) -> str:
    """The same for all points that differ only in their rate, which share one pilot."""
    others = sorted(point.params.keys() - point.definition.rates)
    return label_point(point.workload, {key: point.params[key] for key in others})


def offered_rates(point: Point, saturation: Mapping[str, float]) -> dict[str, int]:
    """Variable -> rate. It is 0, for no limit, until the pilot has run."""
    top = saturation.get(ramp_name(point))
    shares = find_shares(point).items()
    return {name: max(round(share * top), 1) if top else 0 for name, share in shares}
