"""Whether what a published figure says of workloads exists, and which points it means."""

from collections.abc import Mapping, Sequence

from twinbench.plan.model import Plan, PublishedFigure
from twinbench.plan.schema import Mistake, join_key
from twinbench.plan.units import quoted
from twinbench.text import suggest
from twinbench.workloads.catalog import find_folders
from twinbench.workloads.definition import Definition, variable

Points = Sequence[tuple[Definition, str | None]]  # each one's definition and its `across`


def check_figures(plan: Plan, points: Points) -> None:
    """Against the points of all scales."""
    names = dict.fromkeys(definition.name for definition, _ in points)
    for index, figure in enumerate(plan.study.figures if plan.study else ()):
        try:
            for name in figure.workload or names:
                # A copy of a study's plan may leave a workload out, and keep the figures.
                if name in names:
                    _check_workload(figure, [each for each in points if each[0].name == name])
                elif name not in find_folders():
                    problem = f"unknown workload {quoted(name)}"
                    raise Mistake(problem, suggest(name, names), "workload")
        except Mistake as mistake:
            raise mistake.at(plan.source, join_key("study", "figures", index)) from None


def _check_workload(figure: PublishedFigure, points: Points) -> None:
    """Its points share their parameters, and may differ in their metrics."""
    definition = points[0][0]
    name, metrics = (
        definition.name,
        dict.fromkeys(x.name for each, _ in points for x in each.metrics),
    )
    if figure.metric and figure.metric not in metrics:
        problem = f"'{name}' has no metric {quoted(figure.metric)}"
        raise Mistake(problem, suggest(figure.metric, metrics), "metric")
    if figure.across and all(across != figure.across for _, across in points):
        hint = f"Give its [[workloads]] table across = {quoted(figure.across)}."
        raise Mistake(f"'{name}' is not compared across {quoted(figure.across)}", hint, "across")
    if figure.terms == "cpu" and not definition.counts_operations:
        hint = "Give the workload `operations`, or choose other terms."
        raise Mistake(f"'{name}' has no CPU time per operation", hint, "terms")
    for key, values in figure.params.items():
        place = join_key("params", key)
        if key not in definition.params:
            raise Mistake(f"unknown parameter of '{name}'", suggest(key, definition.params), place)
        try:
            for value in values:
                definition.params[key].normalise(value)
        except Mistake as mistake:
            raise Mistake(str(mistake), mistake.hint, place) from None


def is_meant(figure: PublishedFigure, definition: Definition, env: Mapping[str, str]) -> bool:
    """Of a point with that `env`, so a default counts, and so does another spelling of a value."""
    if figure.workload and definition.name not in figure.workload:
        return False
    return all(
        key in definition.params
        and env[variable(key)] in map(definition.params[key].normalise, values)
        for key, values in figure.params.items()
    )
