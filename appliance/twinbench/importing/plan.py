"""The plan that imported trials are judged by: their arms, comparisons and margin."""

from collections.abc import Sequence
from dataclasses import dataclass

from twinbench.errors import InputError
from twinbench.importing.measurements import Source, list_some
from twinbench.model.trial_csv import Terms
from twinbench.plan.comparisons import find_interactions, read_comparisons
from twinbench.plan.model import Arm, Comparison, Plan, Stop
from twinbench.plan.schema import Mistake, choose
from twinbench.plan.units import quoted
from twinbench.workloads.directions import Better
from twinbench.workloads.points import Point, count_family


@dataclass(frozen=True)
class Choices:
    """The operator's. Each outranks what an exported run says of itself."""

    control: str | None = None
    compare: tuple[str, ...] = ()  # each as A:B
    margin: float | None = None
    title: str | None = None
    better: Better | None = None  # for primary metrics that do not say
    judge: tuple[str, ...] = ()
    limit: float | None = None  # of a gate
    tags: tuple[str, ...] = ()


def find_plan(source: Source, choices: Choices) -> Plan:
    terms = next(iter(source.terms.values()), None)
    seen = dict.fromkeys(each.arm for each in source.measurements)
    if len(seen) < 2:
        hint = "Add the trials of another. If each file or folder is an arm, give --by-file."
        raise InputError(f"{source.name}: there is only one arm, {quoted(next(iter(seen)))}.", hint)
    planned = [name for name in (terms.arms if terms else ()) if name in seen]
    names = list(dict.fromkeys([*planned, *seen]))
    own = _own_comparisons(terms, names)
    control = names[0] if choices.control is None else _find_arm(choices.control, names)
    if choices.compare:
        pairs = [_split(text, names) for text in choices.compare]
        comparisons = read_comparisons(pairs, [Arm(name=name) for name in names], source.name)
        control = comparisons[0].control if choices.control is None else control
    elif own and control == names[0]:
        comparisons = own
    else:
        comparisons = tuple(Comparison(control=control, arm=n) for n in names if n != control)

    levels = terms.arms if terms and comparisons == own else {}
    arms = [
        _with_smt(Arm(name=name, levels=levels.get(name, {})), terms)
        for name in dict.fromkeys([control, *names])
    ]
    return Plan(
        source=source.name,
        title=choices.title or f"Trials from {source.name}",
        arms=tuple(arms),
        workloads=(),
        comparisons=comparisons,
        interactions=find_interactions(arms, comparisons),
        stop=Stop(margin=choices.margin or (terms.margin if terms else Stop().margin)),
    )


def find_family(source: Source, plan: Plan, points: Sequence[Point]) -> int:
    """How many comparisons and interactions share the error rate."""
    terms = next(iter(source.terms.values()), None)
    family = count_family(plan, points)
    own = _own_comparisons(terms, [arm.name for arm in plan.arms])
    # As in the run itself, leaving a workload out afterwards does not narrow the others' intervals.
    return max(family, terms.family) if terms and plan.comparisons == own else family


def is_control_assumed(source: Source, choices: Choices) -> bool:
    """A file that is sorted by arm may begin with any, and then every change is upside down."""
    terms = next(iter(source.terms.values()), None)
    seen = {each.arm for each in source.measurements}
    exported = terms and not terms.control_assumed and next(iter(terms.arms), None) in seen
    return not (choices.control or choices.compare or exported)


def _with_smt(arm: Arm, terms: Terms | None) -> Arm:
    """So that CPU time and totals are compared no more than in the exported run."""
    if terms is None:
        return arm
    host_cmdline = "nosmt" * (arm.name in terms.without_smt)
    threads, copies = terms.threads.get(arm.name), terms.copies.get(arm.name)
    return arm.changed(threads=threads, copies=copies, host_cmdline=host_cmdline)


def _own_comparisons(terms: Terms | None, names: Sequence[str]) -> tuple[Comparison, ...]:
    """Those of the exported run, unless arms have been added or renamed since."""
    if terms is None or not set(names) <= terms.arms.keys():
        return ()
    if len({frozenset(levels) for levels in terms.arms.values()}) > 1:
        return ()
    pairs = (pair for pair in dict.fromkeys(terms.compare) if len(set(pair) & set(names)) == 2)
    return tuple(Comparison(control=control, arm=arm) for control, arm in pairs)


def _find_arm(word: str, names: Sequence[str]) -> str:
    try:
        return choose(word, names, "arm")
    except Mistake as mistake:
        raise InputError(f"--control: {mistake}.", mistake.hint) from None


def _split(text: str, names: Sequence[str]) -> list[str]:
    """An arm's name may hold a colon too."""
    splits = [[text[:at], text[at + 1 :]] for at, sign in enumerate(text) if sign == ":"]
    fitting = [pair for pair in splits if set(pair) <= set(names)] or splits
    if len(fitting) != 1:
        hint = f"Write CONTROL:ARM, with two of: {list_some(names)}."
        raise InputError(f"--compare: {quoted(text)} does not name two arms.", hint)
    return fitting[0]
