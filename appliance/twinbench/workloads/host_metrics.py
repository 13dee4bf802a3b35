"""The metrics that every workload gains in a plan with `copies`."""

from twinbench.workloads.definition import MAX_METRICS, Definition, Metric

HOST_CPU = Metric(name="host_cpu_per_op", unit="us", better="lower", source="runner.host_cpu")
ENERGY = Metric(name="energy_per_op", unit="uJ", better="lower", source="runner.energy")
SLOWEST = "slowest_copy"
OPERATIONS = "runner:operations"  # among a trial's numbers: those of all its copies


def with_host_metrics(definition: Definition, slowest: bool) -> Definition:
    """A metric that the workload declares under one of these names stays its own."""
    own, taken = definition.primary, {metric.name for metric in definition.metrics}
    worst = Metric(name=SLOWEST, unit=own.unit, better=own.better, source=f"runner.{SLOWEST}")
    added = (each for each in (*[worst] * slowest, HOST_CPU, ENERGY) if each.name not in taken)
    return definition.changed(metrics=(*definition.metrics, *added)[:MAX_METRICS])


def without_energy(definition: Definition) -> Definition:
    return definition.changed(metrics=tuple(x for x in definition.metrics if x != ENERGY))


def own_primary(definition: Definition) -> Metric:
    """The one that the slowest copy is told by, also where CPU time has taken its place."""
    return next(metric for metric in definition.metrics if not metric.is_the_runners)
