"""Whether a replay did enough of its service's kernel work to stand for it."""

import statistics

from twinbench.analysis.deltas import Deltas
from twinbench.model.records import DeltaKey
from twinbench.model.spec import Spec
from twinbench.workloads.points import Point

_SYSTEM_CPU = "system_cpu_match"
_COUNTED = ("system_calls_match", "page_faults_match")
# The kernel's count of switches includes the guest's own, so only a lack of them tells.
# The pilot fills the kernel time up to the recorded, so its match alone would prove nothing.
_KERNEL_WORK = ("kinds_cpu_match", _SYSTEM_CPU, *_COUNTED, "context_switches_match")
_LEAST, _MOST = 75, 200  # percent


def find_misfit(spec: Spec, deltas: Deltas, point: Point) -> str | None:
    """In the control, which stands for the recorded host. A replay is known by its metrics."""
    if all(metric.name != _SYSTEM_CPU for metric in point.definition.metrics):
        return None
    pairs, control = spec.plan.comparisons, spec.plan.arms[0].name
    pair = next((each for each in pairs if control in (each.control, each.arm)), pairs[0])
    matches = {}
    for name in ("cpu_match", *_KERNEL_WORK):
        rounds = deltas.get(DeltaKey(point.index, name, pair.control, pair.arm), {}).values()
        if means := [delta.means[pair.arm == control] for delta in rounds if not delta.void]:
            matches[name] = statistics.fmean(means)
    if missed := [name for name in _KERNEL_WORK if matches.get(name, _LEAST) < _LEAST]:
        return f"the replay missed its service's kernel work ({_list(matches, missed)})"
    excessive = [name for name in _COUNTED if matches.get(name, 0) > _MOST]
    # A guest that is slower than the recorded host exceeds all its CPU times alike.
    if matches.get(_SYSTEM_CPU, 0) > _MOST * max(matches.get("cpu_match", 0) / 100, 1):
        excessive.insert(0, _SYSTEM_CPU)
    if excessive:
        return f"the replay did far more kernel work than its service ({_list(matches, excessive)})"
    return None


def _list(matches: dict[str, float], names: list[str]) -> str:
    return ", ".join(f"{name} is {matches[name]:.0f}%" for name in names)
