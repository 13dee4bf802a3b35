"""What a run found, in a few sentences that can be quoted alone."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from twinbench.analysis.bill import find_waterfalls
from twinbench.analysis.capacity.advice import Advice
from twinbench.analysis.failures import find_failing_arms
from twinbench.analysis.impact import count_verdicts
from twinbench.analysis.movers import Mover, find_movers
from twinbench.analysis.result import Result
from twinbench.analysis.rows import InteractionRow, Row, name_point, name_row
from twinbench.analysis.scorecard import cost_of
from twinbench.analysis.settings import name_with_settings
from twinbench.report.bill_wording import NO_ADVICE, name_side, state_bill
from twinbench.report.fleet_wording import state_cost, state_totals
from twinbench.report.why import state_cause
from twinbench.stats.figures import (
    format_interval,
    format_range_in_words,
    format_share,
    format_size_of,
    format_value,
)
from twinbench.stats.interval import FIRST_INTERVAL
from twinbench.stats.judge import Judgement
from twinbench.text import list_words, plural

_MOST_PAIRS = 2  # that get a sentence each
_MOST_MOVERS = 3


class Finding(NamedTuple):
    main: list[str]
    more: list[str]  # what follows from it, and what to bear in mind

    @property
    def sentences(self) -> list[str]:
        return [*self.main, *self.more]


def state_finding(result: Result, advice: Advice) -> Finding:
    rows = result.judged_rows
    failures = [each.text for each in find_failing_arms(result.spec, result.status.faults)]
    if not any(row.judgement.rounds for row in rows):
        nothing = f"There is no finding{' yet' * result.live}: no workload has a valid round."
        return Finding([*failures, "No workload has a valid round."] if failures else [nothing], [])
    if bill := result.spec.plan.bill:
        main = list(state_bill(find_waterfalls(result, bill), bill, name_side(result.spec, bill)))
        return Finding(
            [*main, *state_cause(result), *failures],
            [NO_ADVICE, *_reservations(result, rows, advice)],
        )
    return Finding(
        [
            *_overview(result, rows),
            *_extremes(result, rows),
            *state_cause(result),
            *_movers(result),
            *failures,
        ],
        [
            *_revisions(result),
            *_two_groups(result, rows),
            *_interactions(result),
            *_capacity(result, advice),
            *_exposure(result),
            *_reservations(result, rows, advice),
        ],
    )


def _revisions(result: Result) -> Iterator[str]:
    if ran := [f"{revision} for '{arm}'" for arm, revision in result.revisions.items()]:
        who = "The machines" if result.spec.spans_machines(*result.revisions) else "The host"
        yield f"{who} reported microcode {list_words(ran)}."


def _overview(result: Result, rows: Sequence[Row]) -> Iterator[str]:
    plan = result.spec.plan
    if len(plan.comparisons) > _MOST_PAIRS:
        counts = list_words(f"{n} {verdict}" for verdict, n in count_verdicts(rows).items() if n)
        yield f"Among {len(plan.arms)} arms there are {len(rows)} comparisons: {counts}."
        return
    for pair in plan.comparisons:
        control, arm = plan.arm(pair.control), plan.arm(pair.arm)
        outcome = _outcome(result, [row for row in rows if row.comparison == pair])
        yield (
            f"Compared with {name_with_settings(control, arm)}, "
            f"arm {name_with_settings(arm, control)} is {outcome}."
        )


def _outcome(result: Result, rows: Sequence[Row]) -> str:
    noun = "point" if len({row.point.workload for row in rows}) < len(rows) else "workload"
    noun = noun if all(row.primary for row in rows) else "metric"
    words = {"same": f"the same (within {format_share(result.spec.plan.stop.margin)})"}
    counts = [(words.get(name, name), n) for name, n in count_verdicts(rows).items() if n]
    (first, count), *others = counts
    if len(rows) == 1:
        return f"{first} on {rows[0].point.label}"
    if not others:
        return f"{first} on {'both' if count == 2 else f'all {count}'} {noun}s"
    rest = (f"{verdict} on {n}" for verdict, n in others)
    return list_words([f"{first} on {count} of {len(rows)} {noun}s", *rest])


def _extremes(result: Result, rows: Sequence[Row]) -> Iterator[str]:
    for verdict, noun, pick in (("worse", "cost", max), ("better", "gain", min)):
        if found := [row for row in rows if row.judgement.verdict == verdict]:
            row = pick(found, key=cost_of)
            where = (
                f"The {'largest ' * (len(found) > 1)}{noun} is on {name_point(result.spec, row)}:"
            )
            subject = "Its" if len(rows) == 1 else f"{where} its"
            yield f"{subject} {row.metric.name} {_moved(row.judgement, row.metric.unit)}."


def _moved(judgement: Judgement, unit: str) -> str:
    if judgement.change is None:
        before, after = (format_value(x, unit) for x in (judgement.control, judgement.arm))
        return f"went from {before} to {after}"
    return (
        f"{'rose' if judgement.change > 0 else 'fell'} by {'at least ' * judgement.bound}"
        f"{format_size_of(judgement.change)} (95% interval {format_interval(judgement.interval)})"
    )


def _movers(result: Result) -> Iterator[str]:
    """The furthest of each metric, so that a large sweep's many latencies hide nothing else."""
    by_name: dict[str, list[Mover]] = {}
    for mover in find_movers(result):
        by_name.setdefault(mover.name, []).append(mover)
    names = list(by_name)
    for name in names[:_MOST_MOVERS]:
        (_, row, judgement), *others = by_name[name]
        where = name_point(result.spec, row)
        more = f", and it moved far in {plural(len(others), 'more comparison')}" * bool(others)
        yield f"On {where}, {name} {_moved(judgement, row.metric.unit)}{more}."
    if rest := names[_MOST_MOVERS:]:
        yield f"What also moved far: {list_words(rest)}."


def _two_groups(result: Result, rows: Sequence[Row]) -> Iterator[str]:
    for row in rows:
        groups, rounds = row.judgement.groups, row.judgement.rounds
        if groups and groups.distance > row.rules.margin and rounds >= 2 * FIRST_INTERVAL:
            yield (
                f"The rounds of {name_row(result.spec, row)} fall in two groups, "
                f"{min(groups.upper, rounds - groups.upper)} of {rounds} apart from the rest; "
                "its interval allows for that."
            )
            return


def _interactions(result: Result) -> Iterator[str]:
    def question(row: InteractionRow) -> tuple[str, str]:
        return row.interaction.factor, row.interaction.across

    for factor, across in dict.fromkeys(map(question, result.interactions)):
        rows = [row for row in result.interactions if question(row) == (factor, across)]
        if labels := [row.point.label for row in rows if row.judgement.verdict == "differs"]:
            yield f"What {factor} costs depends on {across}, for {list_words(labels, 3)}."
        elif all(row.judgement.verdict == "same" for row in rows):
            yield f"What {factor} costs does not depend on {across}."
        else:
            yield f"Whether the cost of {factor} depends on {across} is undecided."


def _capacity(result: Result, advice: Advice) -> Iterator[str]:
    fleet, margin = result.fleet, result.spec.plan.stop.margin
    if fleet and fleet.parts:
        yield from state_totals(advice.totals)
        return
    costly = [need for need in advice.needs if need.interval.high > margin]
    today = f" where there are {fleet.hosts} today" if fleet else ""
    if fleet and fleet.target and fleet.target != fleet.utilisation:
        today += f", at a utilisation of {format_share(fleet.target)}"
    sure = [need for need in costly if need.decided]
    if need := max(sure, key=lambda need: need.extra, default=None):
        extra, low, high = map(format_size_of, (need.extra, *need.interval))
        name = name_row(result.spec, need.row)
        subject = f"{name} needs the most:" if len(sure) > 1 else f"{name} needs"
        hosts = f", or {plural(fleet.hosts_for(need.extra), 'host')}{today}" if fleet else ""
        yield f"To do the same work, {subject} {extra} more capacity ({low} to {high}){hosts}."
        yield from state_cost(need, fleet)
    need = max(costly, key=lambda need: need.interval.high, default=None)
    if need and not need.decided:
        span = format_range_in_words(need.interval, "more", "less")
        if fleet:
            span += ", or {} to {} hosts".format(*map(fleet.hosts_for, need.interval)) + today
        yield f"The capacity that {name_row(result.spec, need.row)} needs is undecided: {span}."
        yield from state_cost(need, fleet)


def _exposure(result: Result) -> Iterator[str]:
    opened: dict[str, list[str]] = {}
    for pair in result.spec.plan.comparisons:
        for arm, other in permutations((pair.control, pair.arm)):
            for name in result.given_up(arm, other):
                opened.setdefault(arm, []).append(name)
    if opened:
        arms = list_words((f"'{arm}'" for arm in opened), 3)
        names = list_words((name for found in opened.values() for name in found), 4)
        subject = f"Arm {arms} goes" if len(opened) == 1 else f"Arms {arms} go"
        alike = len({frozenset(found) for found in opened.values()}) == 1
        yield f"{subject} without protection from {'' if alike else 'some of '}{names}."


def _reservations(result: Result, rows: Sequence[Row], advice: Advice) -> Iterator[str]:
    if not any(row.judgement.interval for row in rows):
        yield (
            f"Unless the change is large, an interval takes {FIRST_INTERVAL} valid rounds. There "
            f"{'is' if (most := max(row.judgement.rounds for row in rows)) == 1 else 'are'} {most}."
        )
    if count_verdicts(rows)["undecided"]:
        yield "Undecided means that the trials cannot tell, not that there is no difference."
    if result.status.state != "finished":
        state = "is still under way" if result.live else "did not finish"
        yield f"The run {state}; this is from {plural(result.rounds, 'complete round')}."
    if result.warnings:
        yield f"The run has {plural(len(result.warnings), 'warning')}."
    if advice.withheld:
        yield f"These figures are no basis for planning, since {advice.withheld}."
