"""A bill in words, the same on the screen and in every report."""

from collections.abc import Iterator, Sequence

from twinbench.analysis.bill import BillLine, SideEffect, Waterfall
from twinbench.plan.model import Bill, Unswitchable
from twinbench.stats.figures import format_change, format_interval

NO_ADVICE = "A bill is the price of protection, and no advice to go without."
NOTHING_ACTIVE = (
    "There is nothing to bill: a guest on this host uses no mitigation that it could switch off."
)
_MOST_POINTS = 3  # that get sentences of their own


def format_step(step: BillLine) -> tuple[str, str, str]:
    """Its share, interval and verdict."""
    judgement = step.judgement
    interval = judgement.interval
    figures = format_interval(interval).replace("+", "")
    if interval and max(-interval.low, interval.high) >= 100:
        figures = "still vast"
    verdict = judgement.verdict if judgement.rounds else "no valid round"
    return format_change(judgement.change).lstrip("+"), figures, verdict


def name_whole(waterfall: Waterfall) -> str:
    """What its shares are shares of."""
    metric = waterfall.point.definition.primary
    return metric.name if metric.better == "lower" else "time per operation"


def state_bill(waterfalls: Sequence[Waterfall]) -> Iterator[str]:
    measured = [each for each in waterfalls if each.total.judgement.change is not None]
    for each in sorted(measured, key=lambda each: -each.total.end)[:_MOST_POINTS]:
        share, bounds, verdict = format_step(each.total)
        bounds = f"95% interval {bounds}" if each.total.judgement.interval else bounds
        yield (
            f"On {each.point.label}, the guest's mitigations together take {share} of the "
            f"{name_whole(each)} ({bounds}{', undecided' * (verdict == 'undecided')})."
        )
        if sure := [step for step in each.items if step.judgement.verdict == "worse"]:
            share, bounds, _ = format_step(sure[0])
            yield f"{sure[0].title} accounts for {share} of the {name_whole(each)} ({bounds})."
        if each.remainder.judgement.verdict == "differs":
            share, bounds, _ = format_step(each.remainder)
            yield f"The single items leave {share} unexplained ({bounds})."


def describe_side_effect(effect: SideEffect, bill: Bill) -> str:
    switch = {item.arm: item.switch for item in bill.items}.get(effect.arm, "mitigations=off")
    sentence = f"{switch} also changes {effect.file}, from '{effect.default}' to '{effect.seen}'."
    if effect.overlaps:
        return f"{sentence} Its line therefore overlaps with {effect.overlaps}."
    where = "the unexplained part" if effect.arm == bill.all_off else "that switch's line"
    return f"{sentence} That counts towards {where}."


def describe_unswitchable(each: Unswitchable) -> str:
    return f"{each.name}: {each.reason}" + f" The guest says '{each.text}'." * bool(each.text)


def describe_empty_bill(bill: Bill) -> str:
    lines = (f"- {describe_unswitchable(each)}" for each in bill.unswitchable)
    return "\n".join([NOTHING_ACTIVE, "", "Out of a guest's reach:", *lines])
