"""Go, no-go or not decided: the one answer that a run gives, and what it rests on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from twinbench.plan.units import format_duration
from twinbench.report.failures import find_crashing_arms
from twinbench.report.movers import find_movers
from twinbench.report.result import Result
from twinbench.report.rows import SINGLE_BOOT, Row
from twinbench.report.wording import (
    format_share,
    format_size_of,
    format_value,
    list_words,
    name_row,
)
from twinbench.report.work import find_basis
from twinbench.stats.judge import Decision
from twinbench.stats.power import MOST_FORESEEN, assume_spread, foresee_rounds
from twinbench.text import plural

WORDS: dict[Decision, str] = {"go": "GO", "no-go": "NO-GO", "not-decided": "NOT DECIDED"}
_MOST_NAMES = 3


@dataclass(frozen=True)
class Ruling:
    decision: Decision
    crashing: list[str]  # arms
    beyond: list[Row]  # the limit, or failing; the worst first
    undecided: list[Row]
    worst: Row | None  # of those whose interval can be believed
    more_rounds: int | None  # that would settle the undecided rows which rounds can settle
    more_seconds: float | None


def decide(result: Result) -> Ruling:
    rows = sorted(result.judged_rows, key=lambda row: -(row.loss[0] or 0))
    found: dict[Decision, list[Row]] = {name: [] for name in WORDS}
    for row in rows:
        found[row.judgement.decide(result.limit)].append(row)
    crashing = find_crashing_arms(result.spec, result.status.faults)
    is_open = found["not-decided"] or result.unverified or _rests_on_a_guess(result)
    decision: Decision = "not-decided" if is_open else "go"
    decision = "no-go" if crashing or found["no-go"] else decision
    bounded = (row for row in rows if row.judgement.loss and not row.judgement.doubt)
    needs = [_foresee(result, row) for row in found["not-decided"] if _wants_rounds(result, row)]
    more = max(filter(None, needs)) if needs and all(needs) and decision != "no-go" else None
    # Added rounds measure every point again, so they take as long as the first ones did.
    pace = result.spec.pace(result.round_seconds[: None if result.live else 3])
    return Ruling(
        decision=decision,
        crashing=crashing,
        beyond=found["no-go"],
        undecided=found["not-decided"],
        worst=max(bounded, key=worst_case, default=None),
        more_rounds=more,
        more_seconds=more * pace if more and pace else None,
    )


def decide_together(results: Iterable[Result]) -> Decision:
    found = {decide(result).decision for result in results}
    return "no-go" if "no-go" in found else "not-decided" if "not-decided" in found else "go"


def worst_case(row: Row) -> float:
    assert row.judgement.loss
    return row.judgement.loss.high


def name_limit(result: Result) -> str:
    given = result.gate or result.status.limit is not None
    return f"the {'limit' if given else 'margin'} of {format_share(result.limit)}"


def state_decision(result: Result, ruling: Ruling) -> list[str]:
    """Sentences that follow the decision's own word."""
    control = result.spec.plan.arms[0].name
    unjudged = [] if ruling.decision == "no-go" else _find_unjudged_losses(result)
    if ruling.decision == "go":
        subject = "Nothing that has a verdict" if unjudged else "Nothing"
        grounds = [f"{subject} is worse by more than {name_limit(result)}."]
    elif ruling.decision == "no-go":
        grounds = list(_state_objections(result, ruling))
    elif not ruling.undecided:
        guess = "With the arms the other way round it might be no go: import with --control ARM."
        grounds = ["An arm was not what it was asked to be." if result.unverified else guess]
    elif any(row.judgement.rounds for row in ruling.undecided):
        names = _name(result, ruling.undecided)
        grounds = [f"A loss beyond {name_limit(result)} is not ruled out for {names}."]
    elif result.live and not result.rounds:
        grounds = ["No round is complete yet."]
    else:
        names = _name(result, ruling.undecided)
        grounds = [f"There is no valid round of {names}{' yet' * result.live}."]
    return [
        *grounds,
        *filter(None, [state_worst_case(result, ruling)]),
        *[f"Outside the verdicts, {list_words(unjudged, _MOST_NAMES)} moved far."] * bool(unjudged),
        *(_state_way_on(result, ruling) if ruling.decision == "not-decided" else ()),
        *[f"'{control}' is the control only because it came first."] * result.spec.lacks_control,
    ]


def state_worst_case(result: Result, ruling: Ruling) -> str | None:
    if not (row := ruling.worst):
        return None
    loss, is_speed = worst_case(row), find_basis(row.metric) in ("throughput", "time per job")
    words = ("slower", "faster") if is_speed else ("worse", "better")
    all_bounded = all(x.judgement.loss and not x.judgement.doubt for x in result.judged_rows)
    size = format_size_of(loss)
    if row.judgement.difference_interval:  # a share of next to nothing says little
        end = row.judgement.difference_interval[row.metric.better != "higher"]
        size = format_value(abs(end), row.metric.unit)
    return (
        f"{'At' if all_bounded else 'Of what has a bound, at'} worst {size} "
        f"{words[loss < 0]}, on {name_row(result.spec, row)}."
    )


def state_more_rounds(ruling: Ruling) -> str | None:
    if not ruling.more_rounds:
        return None
    time = ""
    if seconds := ruling.more_seconds:
        time = f" ({format_duration(max(round(seconds / 60), 1) * 60)})"
    return f"About {plural(ruling.more_rounds, 'more round')}{time}"


def _rests_on_a_guess(result: Result) -> bool:
    """A gain over a control that nobody named may be a loss, read upside down."""
    losses = (row.judgement.loss for row in result.judged_rows)
    return result.spec.lacks_control and any(x and x.low < -result.limit for x in losses)


def _find_unjudged_losses(result: Result) -> list[str]:
    """The names of metrics that moved far, unless it is known to be for the better."""
    return list(
        dict.fromkeys(
            name
            for name, row, judgement in find_movers(result)
            if judgement.verdict != "better" or (name == row.metric.name and not row.metric.better)
        )
    )


def _state_objections(result: Result, ruling: Ruling) -> Iterator[str]:
    if ruling.crashing:
        arms = list_words((f"'{arm}'" for arm in ruling.crashing), _MOST_NAMES)
        yield f"The guest of {arms} crashes where the control's does not."
    failing = [row for row in ruling.beyond if row.judgement.failing]
    whole = {(row.point.index, row.comparison) for row in failing if row.primary}
    if failing := [x for x in failing if x.primary or (x.point.index, x.comparison) not in whole]:
        yield f"Trials of {_name(result, failing)} fail where the control's do not."
    if slow := [
        x for x in ruling.beyond if x.judgement.loss and x.judgement.loss.low > result.limit
    ]:
        yield f"The loss is surely beyond {name_limit(result)} for {_name(result, slow)}."


def _state_way_on(result: Result, ruling: Ruling) -> Iterator[str]:
    doubted: dict[str, list[Row]] = {}
    for row in ruling.undecided:
        if row.judgement.doubt not in (None, SINGLE_BOOT):
            doubted.setdefault(row.judgement.doubt or "", []).append(row)
    for reason, rows in list(doubted.items())[:2]:
        yield f"For {_name(result, rows)}, {reason}."
    noisy = [row for row in ruling.undecided if _wants_rounds(result, row)]
    what = "it" if len(noisy) == len(ruling.undecided) else _name(result, noisy)
    if more := state_more_rounds(ruling):
        yield f"{more} would settle {what}."
    elif noisy:
        close = [row for row in noisy if not _foresee(result, row)]
        yield (
            f"For its noise, {_name(result, close)} lies too near the limit: "
            f"{MOST_FORESEEN:,} rounds might not settle it."
        )


def _wants_rounds(result: Result, row: Row) -> bool:
    """Whether they are all that it lacks."""
    status, judgement = result.status, row.judgement
    left_out = row.point.index in status.dropped or row.point.workload in status.skipped
    return judgement.change is not None and not left_out and judgement.doubt in (None, SINGLE_BOOT)


def _foresee(result: Result, row: Row) -> int | None:
    rules, assumed = replace(row.rules, limit=result.limit), assume_spread(row.point.sizing.trials)
    rounds = foresee_rounds(row.judgement, rules, assumed)
    return rounds and rounds - row.judgement.rounds


def _name(result: Result, rows: Iterable[Row]) -> str:
    return list_words((name_row(result.spec, row) for row in rows), _MOST_NAMES)
