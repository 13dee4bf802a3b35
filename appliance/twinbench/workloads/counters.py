"""The secondary metrics that a workload gains if its operations are counted."""

from twinbench.workloads.definition import MAX_METRICS, Definition, Metric


def _counter(name: str, unit: str) -> Metric:
    """Its source keeps it apart from a workload's own metric or output line of the same name."""
    return Metric(name=name, unit=unit, better="lower", source=f"runner.{name}")


USER_CPU = _counter("user_cpu_per_op", "us")
SYSTEM_CPU = _counter("system_cpu_per_op", "us")
SERVER_CPU = _counter("server_cpu_per_op", "us")
CONTEXT_SWITCHES = _counter("context_switches", "/s")
PAGE_FAULTS = _counter("page_faults", "/s")
# The busiest CPU's time over the mean of all: 1 if they share the work evenly.
CORE_IMBALANCE = _counter("core_imbalance", "x")
# Counting these slows them, so they come from an extra trial whose other numbers are not used.
SYSTEM_CALLS = _counter("system_calls", "/s")
# The source of an imported metric that has one value for each arm and round.
ONCE_A_ROUND = "import.once"

_ALL = (USER_CPU, SYSTEM_CPU, SYSTEM_CALLS, CONTEXT_SWITCHES, PAGE_FAULTS)


def with_counters(definition: Definition) -> Definition:
    """A metric that the workload declares under one of these names stays its own."""
    if not definition.counts_operations:
        return definition
    taken = {metric.name for metric in definition.metrics}
    offered = (*_ALL, CORE_IMBALANCE) if definition.trial.on == "driver" else _ALL
    added = (metric for metric in offered if metric.name not in taken)
    return definition.changed(metrics=(*definition.metrics, *added)[:MAX_METRICS])


def judged_by_server_cpu(definition: Definition) -> Definition:
    """For when the driver's speed differs between the arms, and so throughput does."""
    if definition.trial.on != "driver" or definition.trial.operations is None:
        return definition
    others = [metric for metric in definition.metrics if metric.name != SERVER_CPU.name]
    return definition.changed(metrics=(SERVER_CPU, *others)[:MAX_METRICS])


def is_counted_apart(definition: Definition, metric: Metric) -> bool:
    if not definition.counts_operations:
        return metric.source == ONCE_A_ROUND
    return metric == SYSTEM_CALLS
