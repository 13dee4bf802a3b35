"""One arm's search for the highest rate that meets a point's latency target."""

from twinbench.execution.guest_trial import TrialOutcome
from twinbench.model.records import MET, OFFERED, Trial
from twinbench.stats.delta import Limit, limit_of_most
from twinbench.stats.figures import format_value
from twinbench.stats.schedule import Step
from twinbench.stats.search import Search
from twinbench.workloads.definition import variable
from twinbench.workloads.latencies import find_share, from_metrics
from twinbench.workloads.open_loop import HIGHEST_RATE, THROUGHPUT, find_throughput, led_by
from twinbench.workloads.points import Point

_KEEPING_UP = 0.95  # of the offered rate. Below, a longer trial would have a longer queue
_NEAR = 1.25  # times the highest rate, up to which probes show what held it back


def as_probe(point: Point, rate: int) -> Point:
    """One trial at that rate, or at none."""
    assert point.slo
    definition = point.definition
    definition = definition.changed(metrics=(*point.slo.of_probes, *definition.metrics[1:]))
    return point.changed(
        definition=led_by(point.slo.metric if rate else find_throughput(definition), definition),
        env=point.env | {variable(definition.rates[0]): str(rate)},
        slo=None,
    )


class ArmSearch:
    def __init__(self, point: Point, step: Step, saturation: float, idle: bool) -> None:
        """`idle`: even at saturation, its guests did not fill the host as they should."""
        assert point.slo
        self._point, self._slo, self._step = point, point.slo, step
        self._saturation, self._search = saturation, Search(saturation)
        self._idle = Limit.IDLE * idle
        self._probes: list[Trial] = []
        self.problem: str | None = None

    def next_rate(self, start: float) -> int:
        """The first is that share of saturation. It is low, to give the curve its flat part."""
        return self._search.next_rate() if self._probes else max(round(start * self._saturation), 1)

    def add(self, rate: int, outcome: TrialOutcome) -> Trial:
        """The probe as it is stored. One with errors missed the target, as clients would say."""
        trial, found, metric = outcome.trial, outcome.found, self._slo.metric
        histogram, share = from_metrics(trial.metrics), find_share(metric.source or metric.name)
        offered = found.get("offered", rate)
        met = not (
            trial.problem
            or trial.metrics[metric.name] >= self._slo.limit
            or (histogram and share and histogram.percentile(share).unanswered)
            or found.get(THROUGHPUT, offered) < _KEEPING_UP * offered
        )
        self._search.add(rate, met)
        self.problem = trial.problem if outcome.server_down else None
        kept = {k: v for k, v in trial.metrics.items() if not from_metrics({k: v})}
        self._probes.append(trial._replace(metrics=kept | {OFFERED: rate, MET: float(met)}))
        return self._probes[-1]

    def conclude(self) -> Trial:
        """The trial that counts. Its costs are those of the nearest probe that met the target."""
        probes, highest = self._probes, self._search.highest
        whole = Trial(
            self._point.index, *self._step, probes[0].started, sum(x.elapsed for x in probes), {}
        )
        if self.problem or highest is None:
            return whole._replace(problem=self.problem or self._describe_lowest())
        met, missed = ([x for x in probes if x.metrics[MET] == value] for value in (1, 0))
        nearest = min(met, key=lambda probe: abs(probe.metrics[OFFERED] - highest))
        above = sorted(
            (probe for probe in missed if probe.metrics[OFFERED] > highest),
            key=lambda probe: probe.metrics[OFFERED],
        )
        near = [x for x in above if x.metrics[OFFERED] <= _NEAR * highest] or above[:1]
        names = {metric.name for metric in self._point.definition.metrics}
        return whole._replace(
            metrics={k: v for k, v in nearest.metrics.items() if k in names or k.endswith("_load")}
            | {HIGHEST_RATE: highest},
            limited=self._idle
            or (limit_of_most([x.limited for x in near]) if near else Limit.OTHER),
            steal=sum(probe.steal for probe in probes) / len(probes),
            output="\n".join(map(self._describe, probes)),
        )

    def _describe_lowest(self) -> str:
        lowest = min(self._probes, key=lambda probe: probe.metrics[OFFERED])
        return f"no rate met {self._slo.text}; the lowest was {self._describe(lowest)}"

    def _describe(self, probe: Trial) -> str:
        metric, numbers = self._slo.metric, probe.metrics
        seen = f"{metric.name} {format_value(numbers.get(metric.name), metric.unit)}"
        ending = "met" if numbers[MET] else "missed"
        return f"{numbers[OFFERED]:,.0f}/s: {probe.problem or seen}, {ending}"
