"""The decision and its grounds, in sentences."""

from collections.abc import Iterable, Iterator

from twinbench.analysis.decision import Ruling, foresee, wants_rounds, worst_case
from twinbench.analysis.movers import find_movers
from twinbench.analysis.result import Result
from twinbench.analysis.rows import SINGLE_BOOT, Row, name_row
from twinbench.analysis.work import find_basis
from twinbench.plan.units import format_duration
from twinbench.stats.figures import format_share, format_size_of, format_value
from twinbench.stats.judge import Decision
from twinbench.stats.power import MOST_FORESEEN
from twinbench.text import list_words, plural

WORDS: dict[Decision, str] = {"go": "GO", "no-go": "NO-GO", "not-decided": "NOT DECIDED"}


_MOST_NAMES = 3
_LONG_NAME = 60


def name_limit(result: Result) -> str:
    given = result.gate or result.status.limit is not None
    return f"the {'limit' if given else 'margin'} of {format_share(result.limit)}"


def state_decision(result: Result, ruling: Ruling) -> list[str]:
    """Sentences that follow the decision's own word."""
    control = result.spec.plan.arms[0].name
    if ruling.decision == "not-decided" and result.microcode_unloaded:
        return ["The microcode did not change as asked, and more rounds would not settle it."]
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
        f"{'At' if all_bounded else 'Where the loss has a limit, at'} worst {size} "
        f"{words[loss < 0]}, on {name_row(result.spec, row)}."
    )


def state_more_rounds(ruling: Ruling) -> str | None:
    if not ruling.more_rounds:
        return None
    time = ""
    if seconds := ruling.more_seconds:
        time = f" ({format_duration(max(round(seconds / 60), 1) * 60)})"
    return f"About {plural(ruling.more_rounds, 'more round')}{time}"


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
        if result.spec.host and not result.spec.on_machines:
            yield f"The guest of {arms} crashes where the control's does not."
        else:
            yield f"Arm {arms} crashes where the control does not."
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
    noisy = [row for row in ruling.undecided if wants_rounds(result, row)]
    what = "it" if len(noisy) == len(ruling.undecided) else _name(result, noisy)
    if more := state_more_rounds(ruling):
        yield f"{more} would settle {what}."
    elif noisy:
        close = [row for row in noisy if not foresee(result, row)]
        yield (
            f"So far, the estimate for {_name(result, close)} is too near the limit for its noise. "
            f"If it stays there, {MOST_FORESEEN:,} rounds might not settle it."
        )


def _name(result: Result, rows: Iterable[Row]) -> str:
    """One long name is enough: several would bury their sentence."""
    names = [name_row(result.spec, row) for row in rows]
    if names[1:] and len(names[0]) > _LONG_NAME:
        return f"{names[0]} and {len(names) - 1} more"
    return list_words(names, _MOST_NAMES)
