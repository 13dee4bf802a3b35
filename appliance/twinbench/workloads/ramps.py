"""Rates that a plan gives as a share of the control's saturation."""

from collections.abc import Mapping

from twinbench.workloads.definition import variable
from twinbench.workloads.params import label_point
from twinbench.workloads.points import Point

SATURATION_METRIC = "throughput"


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
