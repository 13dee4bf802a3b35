"""What a workload measures at an offered rate, and what it measures against a latency target."""

import re

from twinbench.plan.model import Frozen
from twinbench.plan.schema import Mistake
from twinbench.plan.units import quoted
from twinbench.stats.figures import format_value
from twinbench.text import suggest
from twinbench.workloads.counters import SYSTEM_CPU, USER_CPU
from twinbench.workloads.definition import Definition, Metric
from twinbench.workloads.latencies import LOSS, MICROSECONDS, find_share

THROUGHPUT = "throughput"
HIGHEST_RATE = "highest_rate"
PROBES = 10  # in one search for it

_EXAMPLE = 'Write, for example, slo = "p99 < 10ms".'
_TARGET = re.compile(r"([\w.+-]+)\s*(?:<=?|\u2264)\s*([0-9]{0,9}\.?[0-9]{1,9})\s*([^\W\d]*)")


class Slo(Frozen):
    metric: Metric
    limit: float  # in the metric's unit
    of_probes: tuple[Metric, ...]  # all that the workload reads at an offered rate

    @property
    def text(self) -> str:
        return f"{self.metric.name} < {format_value(self.limit, self.metric.unit)}"


def at_offered_rate(definition: Definition) -> Definition:
    """A workload without an [open_loop] table stays as it is."""
    if not (table := definition.open_loop):
        return definition
    loss = Metric(name="loss", unit="%", better="lower", source=LOSS)
    usual = *map(_percentile, ("p99", "p50", "p99.9")), find_throughput(definition), loss
    metrics = {metric.name: metric for metric in usual}
    checks = definition.checks if table.checks is None else table.checks
    needed = {*definition.locators, *(check.metric for check in checks)} - metrics.keys()
    return definition.changed(
        trial=definition.trial.changed(run=table.run or definition.trial.run),
        checks=checks,
        metrics=(*metrics.values(), *(x for x in definition.metrics if x.name in needed)),
        judge=(),
    )


def find_throughput(definition: Definition) -> Metric:
    own = (metric for metric in definition.metrics if definition.source_of(metric) == THROUGHPUT)
    return next(own, Metric(name=THROUGHPUT, unit="/s", better="higher"))


def led_by(primary: Metric, definition: Definition) -> Definition:
    """The others stay, since checks and parsers go by them."""
    others = (metric for metric in definition.metrics if metric != primary)
    return definition.changed(metrics=(primary, *others))


def read_slo(written: object, definition: Definition) -> tuple[str, Slo]:
    """With its form in labels. `definition` is the one at an offered rate. Raises Mistake."""
    if len(definition.rates) != 1:
        problem = f"'{definition.name}' needs one parameter that sets its rate"
        hint = 'The shipped servers, such as varnish, have one. In your own, give it kind = "rate".'
        raise Mistake(problem, hint)
    if not (match := _TARGET.fullmatch(str(written).strip())):
        raise Mistake(f"{quoted(written)} is not a latency target", _EXAMPLE)
    name, number, unit = match[1], float(match[2]), match[3].lower()
    if unit not in MICROSECONDS or not number:
        raise Mistake(f"{quoted(written)} needs a time above 0 in ns, us, ms or s", _EXAMPLE)
    timed = {
        x.name: x for x in definition.metrics if x.unit in MICROSECONDS and x.better != "higher"
    }
    name = name if name in timed else name.lower()
    if definition.open_loop and find_share(name):
        timed.setdefault(name, _percentile(name))
    if name not in timed:
        hint = suggest(name, timed) if timed else "Declare one, with a unit such as ms."
        raise Mistake(f"'{definition.name}' has no latency '{name}'", hint)
    limit = number * MICROSECONDS[unit] / MICROSECONDS[timed[name].unit]
    return f"{name}<{number:g}{unit}", Slo(
        metric=timed[name], limit=limit, of_probes=definition.metrics
    )


def against_target(definition: Definition) -> Definition:
    """One trial is then a whole search. Its latencies, being at the target, would say nothing."""
    rate = Metric(
        name=HIGHEST_RATE,
        unit=find_throughput(definition).unit,
        better="higher",
        source=f"runner.{HIGHEST_RATE}",
    )
    costs = (metric for metric in definition.metrics if metric in (USER_CPU, SYSTEM_CPU))
    return definition.changed(metrics=(rate, *costs), judge=())


def _percentile(name: str) -> Metric:
    return Metric(name=name, unit="ms", better="lower")
