"""A plan's [study] table. What its figures say of workloads is checked when those are expanded."""

from collections.abc import Sequence
from typing import Annotated, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from twinbench.plan.model import (
    Arm,
    Comparison,
    Interaction,
    PublishedFigure,
    Scalar,
    Study,
    Terms,
)
from twinbench.plan.schema import Mistake, OneOrMany, Text, TomlTable, choose, join_key, one_of
from twinbench.plan.units import quoted

MAX_FIGURES = 100

_OF_A_MEASUREMENT = {
    *("workload", "params", "metric", "compare", "against", "across", "terms", "not_comparable")
}


def _values(written: object) -> object:
    values = written if isinstance(written, list) else [written]
    if not values or not all(isinstance(value, Scalar) for value in values):
        hint = "Write a number, true, false or text in quotes, or a list of those."
        raise Mistake(f"expected a parameter's value, found {quoted(written)}", hint)
    return values


def _pair(written: object) -> object:
    if not isinstance(written, list) or len(written) != 2:
        hint = 'Write two arms, the control first: ["off", "on"].'
        raise Mistake(f"{quoted(written)} is not a pair of arms", hint)
    return list(map(str, written))


_Words = Annotated[Text, Field(min_length=1)]
_Pair = Annotated[tuple[str, str], BeforeValidator(_pair)]


class FigureTable(TomlTable):
    name: _Words
    found: _Words
    workload: Annotated[tuple[_Words, ...], OneOrMany] = ()
    params: dict[str, Annotated[tuple[Scalar, ...], BeforeValidator(_values)]] = {}
    metric: _Words | None = None
    compare: _Pair | None = None
    against: _Pair | None = None
    across: _Words | None = None
    terms: Annotated[Terms, one_of(get_args(Terms), "terms")] = "change"
    not_comparable: Text = ""
    not_measured: Text = ""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.not_measured and (idle := sorted(self.model_fields_set & _OF_A_MEASUREMENT)):
            hint = "Remove it, or remove not_measured."
            raise Mistake("a figure that is not measured has no use for this key", hint, idle[0])
        if self.against and self.across:
            hint = "Keep `against` for an interaction of arms, or `across` for one of a parameter."
            raise Mistake("a figure has against or across, not both", hint, "across")
        if self.terms == "cpu" and not self.across:
            hint = 'Name the parameter, as in across = "tls".'
            raise Mistake("'cpu' is the cost of a parameter's value", hint, "terms")
        if self.against or self.across:
            if self.terms not in ("change", "time", "cpu"):
                problem = f"an interaction cannot be given as '{self.terms}'"
                raise Mistake(problem, "Use 'change' or 'time'.", "terms")
            if self.metric:
                problem = "an interaction is always that of the primary metric"
                raise Mistake(problem, "Remove this key.", "metric")
        return self


class StudyTable(TomlTable):
    by: Text
    found: Text = ""
    stand_ins: Text = ""
    figures: Annotated[tuple[FigureTable, ...], Field(max_length=MAX_FIGURES)] = ()


def read_study(
    table: StudyTable,
    arms: Sequence[Arm],
    comparisons: Sequence[Comparison],
    interactions: Sequence[Interaction],
    source: str,
) -> Study:
    figures = []
    for index, figure in enumerate(table.figures):
        try:
            compare, against = _find_subject(figure, arms, comparisons, interactions)
        except Mistake as mistake:
            raise mistake.at(source, join_key("study", "figures", index)) from None
        others = figure.model_dump(exclude={"compare", "against"})
        figures.append(PublishedFigure(**others, compare=compare, against=against))
    return Study(by=table.by, found=table.found, stand_ins=table.stand_ins, figures=tuple(figures))


def _find_subject(
    figure: FigureTable,
    arms: Sequence[Arm],
    comparisons: Sequence[Comparison],
    interactions: Sequence[Interaction],
) -> tuple[Comparison | None, Comparison | None]:
    if figure.not_measured:
        return None, None
    if not figure.compare and len(comparisons) > 1:
        hint = f"Add one of {_spell(comparisons)} as `compare`."
        raise Mistake("the plan has several comparisons, and this figure names none", hint)
    compare = _read_pair(figure.compare, arms, "compare") if figure.compare else comparisons[0]
    if compare not in comparisons:
        hint = f"Choose from {_spell(comparisons)}, or add the pair to the plan's `compare`."
        raise Mistake(f"the plan does not compare {_spell([compare])}", hint, "compare")
    if not figure.against:
        return compare, None
    against = _read_pair(figure.against, arms, "against")
    firsts = [each.first for each in interactions if each.second == compare]
    if against not in firsts:
        hint = f"Choose from {_spell(firsts)}."
        if not firsts:
            hint = "`against` is the comparison at a factor's first level, `compare` a later one."
        problem = f"no interaction sets {_spell([compare])} against {_spell([against])}"
        raise Mistake(problem, hint, "against")
    return compare, against


def _read_pair(names: tuple[str, str], arms: Sequence[Arm], key: str) -> Comparison:
    try:
        control, arm = (choose(name, (arm.name for arm in arms), "arm") for name in names)
    except Mistake as mistake:
        raise Mistake(str(mistake), mistake.hint, key) from None
    return Comparison(control=control, arm=arm)


def _spell(pairs: Sequence[Comparison]) -> str:
    return ", ".join(f'["{pair.control}", "{pair.arm}"]' for pair in pairs[:12])
