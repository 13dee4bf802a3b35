"""The answer to "how much capacity do I add?", or why there is none."""

from dataclasses import dataclass

from twinbench.analysis.capacity.assumptions import find_layers, list_assumptions
from twinbench.analysis.capacity.moves import find_moves
from twinbench.analysis.capacity.needs import Need, Unanswered, find_need
from twinbench.analysis.capacity.totals import Total, find_totals
from twinbench.analysis.result import Result
from twinbench.text import list_words

_REFUSALS = {
    "emulated": "the guests were emulated",
    "nested": "the guests ran inside another virtual machine",
    "machines": "single machines were compared, which are no sample of a fleet",
    "forced": "a mitigation was forced that this CPU does not pay for by default",
    "microcode": "the microcode did not change as asked",
}


@dataclass(frozen=True)
class Advice:
    withheld: str | None = None  # why there is none
    needs: tuple[Need, ...] = ()
    unanswered: tuple[Unanswered, ...] = ()
    layers: list[str] | None = None
    assumptions: tuple[str, ...] = ()
    moves: tuple[str, ...] = ()
    totals: tuple[Total, ...] = ()  # of a mix, for each comparison


def advise(result: Result) -> Advice:
    words = _REFUSALS | ({"emulated": "a machine was emulated"} if result.spec.on_machines else {})
    reasons = [words[label.name] for label in result.labels if label.name in words]
    if result.unverified:
        reasons.append("an arm was not what it was asked to be")
    if reasons:
        return Advice(withheld=list_words(reasons))
    answers = [find_need(row) for row in result.primary_rows]
    needs = tuple(each for each in answers if isinstance(each, Need))
    assumptions = (*list_assumptions(result, needs), *_prices(result, needs)) if needs else ()
    return Advice(
        needs=needs,
        unanswered=tuple(each for each in answers if isinstance(each, Unanswered)),
        layers=find_layers(result, needs),
        assumptions=assumptions,
        moves=tuple(find_moves(result)),
        totals=find_totals(result, answers),
    )


def _prices(result: Result, needs: tuple[Need, ...]) -> list[str]:
    """So that a saving is not read as advice to switch protection off."""
    prices = []
    for pair in dict.fromkeys(need.row.comparison for need in needs if need.extra < 0):
        if opened := result.given_up(pair.arm, pair.control):
            prices.append(
                f"Arm '{pair.arm}' gives up protection from "
                f"{list_words(opened)}. What it saves is the price of that "
                "protection, and no advice to go without."
            )
    return prices
