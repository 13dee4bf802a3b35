"""Which arms are compared, and which of those comparisons are set against each other."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from twinbench.errors import PlanError, RefusedError
from twinbench.plan.model import Arm, Comparison, Interaction, Plan
from twinbench.plan.schema import Mistake, choose, join_key
from twinbench.plan.units import quoted

MAX_COMPARISONS = 256

_EXAMPLE = 'Write pairs of arms, the control first: compare = [["a", "b"], ["b", "c"]].'


def default_comparisons(arms: Sequence[Arm]) -> tuple[Comparison, ...]:
    """Each arm against the control; with factors, the first factor's cost at each setting."""
    if not arms[0].levels:
        return tuple(Comparison(control=arms[0].name, arm=arm.name) for arm in arms[1:])
    factor, first_level = next(iter(arms[0].levels.items()))
    return tuple(
        Comparison(control=control.name, arm=arm.name)
        for control in arms
        if control.levels[factor] == first_level
        for arm in arms
        if _differing(control, arm) == [factor]
    )


def read_comparisons(pairs: object, arms: Sequence[Arm], source: str) -> tuple[Comparison, ...]:
    """A plan's `compare` key."""
    if not isinstance(pairs, list) or not 1 <= len(pairs) <= MAX_COMPARISONS:
        problem = f"expected a list of 1 to {MAX_COMPARISONS} pairs"
        raise PlanError(source, "compare", problem, _EXAMPLE)
    found: dict[frozenset[str], Comparison] = {}
    for index, pair in enumerate(pairs):
        try:
            if not isinstance(pair, list) or len(pair) != 2:
                raise Mistake(f"{quoted(pair)} is not a pair of arms", _EXAMPLE)
            control, arm = (choose(name, (arm.name for arm in arms), "arm") for name in pair)
            both = frozenset((control, arm))
            if control == arm:
                hint = "For an A/A run, write two identical arms under different names."
                raise Mistake(f"'{arm}' is compared with itself", hint)
            if both in found:
                raise Mistake(f"'{control}' and '{arm}' are already compared", "Remove this pair.")
        except Mistake as mistake:
            raise mistake.at(source, join_key("compare", index)) from None
        found[both] = Comparison(control=control, arm=arm)
    return tuple(found.values())


def find_interactions(
    arms: Sequence[Arm], comparisons: Sequence[Comparison]
) -> tuple[Interaction, ...]:
    """Set the same change of one factor against itself at other levels of a second factor."""
    by_name = {arm.name: arm for arm in arms}
    order = list(by_name)
    rows: defaultdict[tuple[str, ...], list[Comparison]] = defaultdict(list)
    for comparison in comparisons:
        control, arm = by_name[comparison.control], by_name[comparison.arm]
        if len(changed := _differing(control, arm)) != 1:
            continue
        factor = changed[0]
        for across in control.levels:
            if across != factor:
                held = (level for name, level in control.levels.items() if name != across)
                rows[factor, across, arm.levels[factor], *held].append(comparison)

    # A square read by rows or by columns gives one number, so it is counted once.
    squares: dict[frozenset[str], Interaction] = {}
    for (factor, across, *_), row in rows.items():
        first, *others = sorted(row, key=lambda comparison: order.index(comparison.control))
        for second in others:
            corners = frozenset((first.control, first.arm, second.control, second.arm))
            interaction = Interaction(factor=factor, across=across, first=first, second=second)
            squares.setdefault(corners, interaction)
    return tuple(squares.values())


def across_parameter(plan: Plan, pair: Comparison, parameter: str) -> Interaction:
    """One comparison, set against itself at another value of a workload's parameter."""
    changed = _differing(plan.arm(pair.control), plan.arm(pair.arm))
    factor = changed[0] if len(changed) == 1 else f"arm {pair.arm}"
    return Interaction(factor=factor, across=parameter, first=pair, second=pair)


def without_arms(plan: Plan, names: Iterable[str]) -> Plan:
    """The plan less these arms, and less every comparison and interaction that needs one."""
    dropped = set(names)
    comparisons = tuple(each for each in plan.comparisons if not dropped & {each.control, each.arm})
    if not comparisons:
        raise RefusedError(
            f"without {', '.join(sorted(dropped))} there is nothing left to compare",
            "Run the plan on a host that can boot these arms.",
            plan.source,
        )
    arms = tuple(arm for arm in plan.arms if arm.name not in dropped)
    interactions = tuple(
        each for each in plan.interactions if {each.first, each.second} <= set(comparisons)
    )
    return plan.changed(arms=arms, comparisons=comparisons, interactions=interactions)


def _differing(one: Arm, other: Arm) -> list[str]:
    return [factor for factor, level in one.levels.items() if other.levels[factor] != level]
