"""What set a trial's pace, from how busy the arm, the driver, dom0 and the link were."""

from collections.abc import Mapping

from twinbench.model.records import Trial
from twinbench.stats.delta import Limit
from twinbench.workloads.definition import Definition

_SATURATED = 0.9  # of the driver, whose load is that of the trial's steady part
_NEARLY_FULL = 0.75  # of the others, whose load is an average that takes in the start and the end
_WITHOUT_IO = ("kernel", "compute", "memory")


def find_limit(
    definition: Definition, trial: Trial, found: Mapping[str, float], seeks_saturation: bool
) -> Limit:
    """A workload's own `limited` outranks the CPUs of its guests. It knows of nothing else."""
    arm, driver, dom0 = map(trial.load_of, ("arm", "driver", "dom0"))
    uses_dom0 = definition.needs_driver or definition.disk or definition.area not in _WITHOUT_IO
    if uses_dom0 and (dom0 or 0) >= _NEARLY_FULL:
        return Limit.DOM0
    if (trial.load_of("link") or 0) >= _NEARLY_FULL:
        return Limit.LINK
    said = found.get("limited")
    if said != 0 and (driver or 0) >= _SATURATED:
        return Limit.DRIVER
    # One full CPU is enough to be the bottleneck, since a server may have a single thread.
    has_time = definition.needs_driver and arm is not None and arm < _NEARLY_FULL
    flat_out = seeks_saturation or definition.primary.better == "higher" or definition.is_timed
    return Limit.OTHER if (has_time and flat_out if said is None else said) else Limit.NONE
