"""A plan's arms fitted to one host: their types and sizes are settled, or they are refused."""

from collections.abc import Sequence
from itertools import chain

from twinbench.analysis.settings import differing_keys
from twinbench.errors import PlanError, RefusedError
from twinbench.machines.protocols import Fit, Planner
from twinbench.model.host import Survey
from twinbench.plan.comparisons import without_arms
from twinbench.plan.model import Plan
from twinbench.plan.units import format_size
from twinbench.text import list_words
from twinbench.workloads.points import Point


def fit_arms(
    plan: Plan, points: Sequence[Point], backend: Planner, survey: Survey
) -> tuple[Fit, list[str]]:
    """With a warning for each reason to leave arms out."""
    left_out: dict[str, list[str]] = {}
    with_driver = any(point.definition.needs_driver for point in points)
    for arm in plan.arms:
        if obstacle := backend.find_obstacle(arm, survey, with_driver):
            key, problem, hint = obstacle
            if not arm.optional:
                raise PlanError(plan.source, f"arms.{arm.name}.{key}", problem, hint)
            left_out.setdefault(problem, []).append(arm.name)
    warnings = [
        f"Arms {list_words(names, len(names))} are left out: {problem}."
        if names[1:]
        else f"Arm {names[0]} is left out: {problem}."
        for problem, names in left_out.items()
    ]
    plan = without_arms(plan, chain(*left_out.values())) if left_out else plan
    least = max(point.definition.memory or 0 for point in points)
    for arm in plan.arms:
        if arm.memory and arm.memory < least:
            problem = f"the workloads need at least {format_size(least)}"
            raise PlanError(plan.source, f"arms.{arm.name}.memory", problem, "Give it more.")
    fit = backend.fit(plan, points, survey)
    _refuse_what_both_get(plan, fit.plan)
    if fit.memory > survey.free_memory:  # one that swaps measures the swap
        raise RefusedError(
            f"the guests of its largest arm need {format_size(fit.memory)} of memory, "
            f"and the host has {format_size(survey.free_memory)} available.",
            "Give the arms less `memory` or fewer `copies`, or free some.",
            plan.source,
        )
    return fit, warnings


def _refuse_what_both_get(asked: Plan, fitted: Plan) -> None:
    """An arm may ask for what, on this host, the other gets anyway."""
    for pair in asked.comparisons:
        names = pair.control, pair.arm
        (control, arm), (first, second) = (map(plan.arm, names) for plan in (asked, fitted))
        both = f"on this host '{pair.control}' and '{pair.arm}' both"
        if control.threads != arm.threads and first.threads == second.threads:
            key = f"arms.{pair.arm if arm.threads else pair.control}.threads"
            problem = f"{both} get {first.threads}"
            raise PlanError(asked.source, key, problem, "Set `threads` in both arms.")
        if control.xen_cmdline != arm.xen_cmdline and not differing_keys(first, second):
            key = f"arms.{pair.arm if arm.xen_cmdline else pair.control}.xen_cmdline"
            hint = "Give the other arm the opposite setting, on the appliance or on a KVM host."
            raise PlanError(asked.source, key, f"{both} get a Xen that runs that way", hint)
