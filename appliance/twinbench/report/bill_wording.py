"""A bill in words, the same on the screen and in every report."""

from collections.abc import Iterator, Sequence

from twinbench.analysis.bill import BillLine, SideEffect, Waterfall
from twinbench.model.spec import Spec
from twinbench.plan.model import Bill
from twinbench.stats.figures import format_change, format_interval
from twinbench.text import list_words

NO_ADVICE = "A bill is the price of protection, and no advice to go without."
NOTHING_ACTIVE = "There is nothing to bill: arms here use no mitigation that they could switch off."
HOST_PAYS = "What the host pays for, in every arm"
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


def name_step(step: BillLine) -> str:
    """As a table's first column has it."""
    return f"... {step.title}" if step.kind == "alone" else step.title


def name_side(spec: Spec, bill: Bill) -> str:
    return "machine" if spec.on_machines else bill.side


def state_bill(waterfalls: Sequence[Waterfall], bill: Bill, side: str = "") -> Iterator[str]:
    side = side or bill.side
    measured = [each for each in waterfalls if each.total.judgement.change is not None]
    for each in sorted(measured, key=lambda each: -each.total.end)[:_MOST_POINTS]:
        whole = name_whole(each)
        share, bounds, verdict = format_step(each.total)
        bounds = f"95% interval {bounds}" if each.total.judgement.interval else bounds
        yield (
            f"On {each.point.label}, the {side}'s mitigations together take {share} of the "
            f"{whole} ({bounds}{', undecided' * (verdict == 'undecided')})."
        )
        if each.both and each.both.judgement.verdict == "worse":
            yield f"With the guest's own, they take {_quote(each.both)}."
        sure = [step for step in each.items if step.judgement.verdict == "worse"]
        if sure and not sure[0].interacts:
            share, bounds, _ = format_step(sure[0])
            yield f"{sure[0].title} accounts for {share} of the {whole} ({bounds})."
        yield from _state_interactions(each)
        if each.remainder.judgement.verdict == "differs":
            share, bounds, _ = format_step(each.remainder)
            yield f"The single items leave {share} unexplained ({bounds})."
        if each.smt and each.smt.judgement.verdict == "worse":
            yield f"Turning SMT off would add {_quote(each.smt)} to the {whole}."
        elif each.smt and each.smt.judgement.interval:
            room = "machine" if side == "machine" else "guest"
            yield f"Turning SMT off showed no cost, but only a workload that fills the {room} can."
    if measured and bill.host_items:
        titles = list_words(item.title for item in bill.host_items)
        yield f"These figures leave out the host's own mitigations: {titles}."


def describe_side_effect(effect: SideEffect, bill: Bill) -> str:
    change = f"{effect.file}, from '{effect.default}' to '{effect.seen}'."
    switches = {item.arm: item.switch for item in bill.items} | {bill.all_off: "mitigations=off"}
    if effect.arm not in switches:
        title = next(item.title for item in bill.items if item.alone_on == effect.arm)
        return f"Leaving {title} alone on also changes {change}"
    sentence = f"{switches[effect.arm]} also changes {change}"
    if effect.overlaps:
        return f"{sentence} Its line therefore overlaps with {effect.overlaps}."
    where = "the unexplained part" if effect.arm == bill.all_off else "that switch's line"
    return f"{sentence} That counts towards {where}."


def list_unswitchable(bill: Bill, side: str = "") -> list[str]:
    side = side or bill.side
    return [
        f"{each.name}: {each.reason}" + f" The {side} says '{each.text}'." * bool(each.text)
        for each in bill.unswitchable
    ]


def list_host_items(bill: Bill) -> list[str]:
    return [f"{item.title} ({item.switch}): {'; '.join(item.flaws)}" for item in bill.host_items]


def describe_empty_bill(bill: Bill) -> str:
    lines = [NOTHING_ACTIVE, "", "What has no line:"]
    lines += [f"- {each}" for each in list_unswitchable(bill)]
    if bill.host_items:
        lines += ["", f"{HOST_PAYS}:", *(f"- {each}" for each in list_host_items(bill))]
    return "\n".join([*lines, bill.host_advice]).strip()


def _state_interactions(waterfall: Waterfall) -> Iterator[str]:
    pairs = [(step, step.alone_on) for step in waterfall.items if step.interacts and step.alone_on]
    if pairs:
        off, on = max(pairs, key=lambda pair: abs(pair[0].end - pair[1].end))
        yield (
            f"The price of {list_words(step.title for step, _ in pairs)} depends on what else is "
            f"on. The line for {off.title} is {_quote(off)} when it alone is off, and {_quote(on)} "
            "when it alone is on."
        )


def _quote(step: BillLine) -> str:
    return "{} ({})".format(*format_step(step))
