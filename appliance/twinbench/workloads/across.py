"""A workload's `across`: the parameter whose later values are each set against its first."""

from collections.abc import Mapping, Sequence

from twinbench.plan.model import Scalar
from twinbench.plan.schema import Mistake, choose
from twinbench.workloads.definition import Definition
from twinbench.workloads.settings import Settings


def read_across(
    definition: Definition, axes: Mapping[str, Sequence[Scalar]], settings: Settings
) -> str | None:
    if "across" in definition.params or "across" not in settings.values:
        return None
    with settings.blaming("across"):
        name = choose(settings.values["across"], definition.params, "parameter")
        if len(axes.get(name, ())) < 2:
            hint = f"Give {name} a list of values, or move `across` to the scales that do."
            raise Mistake(f"'{name}' is not swept at scale {settings.scale}", hint)
        param = definition.params[name]
        if name in definition.rates and "0" in map(param.normalise, axes[name]):
            problem = "a rate of 0 is a closed loop, which measures something else than the others"
            raise Mistake(problem, "Give that rate a [[workloads]] table of its own.")
    return name
