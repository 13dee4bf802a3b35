"""Rates that a plan gives as a share of the control's saturation."""

from collections.abc import Mapping

from twinbench.stats.delta import Limit
from twinbench.workloads.definition import variable
from twinbench.workloads.latencies import list_percentiles
from twinbench.workloads.open_loop import find_throughput, led_by
from twinbench.workloads.params import label_point
from twinbench.workloads.points import Point

_BEYOND = 1  # requests
_LONGEST = 10  # times a trial's planned length
_FULL_RATES: dict[int, str] = {
    Limit.NONE: "the control's saturation",
    Limit.OTHER: "the driver's or the link's limit",
    Limit.DRIVER: "the driver's limit",
    Limit.LINK: "the link's limit",
    Limit.DOM0: "dom0's limit",
    Limit.IDLE: "what the control reached with most vCPUs idle",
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


def find_rates(point: Point, saturation: Mapping[str, float]) -> dict[str, int]:
    """Likewise, with those that are given as numbers. They are totals over an arm's copies."""
    written = {name: point.env[name] for name in map(variable, point.definition.rates)}
    fixed = {name: int(text) for name, text in written.items() if text.isdecimal()}
    return fixed | offered_rates(point, saturation)


def at_its_rate(point: Point, saturation: Mapping[str, float]) -> tuple[Point, bool]:
    """The point as one trial runs it, and whether that trial seeks saturation.

    A closed loop has no percentiles to go by. An open one lasts until its first percentile has
    requests beyond it.
    """
    definition, rate = point.definition, max(find_rates(point, saturation).values(), default=0)
    is_pilot = 0 in offered_rates(point, saturation).values()
    share = list_percentiles(definition).get(definition.primary)
    if is_pilot and share:
        return point.changed(definition=led_by(find_throughput(definition), definition)), True
    if rate and share:
        needed = round(_BEYOND / (1 - share) / rate, 2)
        seconds = min(max(point.sizing.seconds, needed), _LONGEST * point.sizing.seconds)
        return point.changed(sizing=point.sizing.changed(seconds=seconds)), False
    return point, is_pilot
