"""A bisection in words and as JSON."""

from collections.abc import Iterator

from twinbench.model.bisection import Bisection, Step
from twinbench.report.blocks import (
    Block,
    Bullets,
    Cell,
    Code,
    Line,
    Notice,
    Paragraph,
    Section,
    Table,
    Title,
)
from twinbench.stats.bisection import Answer, Pair
from twinbench.stats.figures import (
    as_bounds,
    as_percent,
    format_change,
    format_interval,
    format_share,
)
from twinbench.stats.interval import Interval
from twinbench.stats.judge import as_change
from twinbench.text import list_words, plural

_PURPOSES = {"ends": "ends", "search": "search", "confirm": "confirm", "side": "the rest"}
_NOTE = (
    "Searching steps only say where to look. The 95% intervals of the others come from fresh "
    "boots, and hold for all of them at once."
)


def write_bisection(bisection: Bisection) -> Section:
    return Section("bisection", "", list(_write(bisection)))


def _write(bisection: Bisection) -> Iterator[Block]:
    search = bisection.search
    count = plural(
        search.lineage.between(search.good, -1).bit_count(),
        "commit" if search.tree else "candidate",
    )
    boots = plural(count_boots(bisection), "boot")
    yield Title(
        bisection.title, [f"Bisection {bisection.id} of {count}: {bisection.state}, {boots}"]
    )
    if bisection.emulated:
        yield Notice("EMULATED", "These numbers describe the emulator, not this host's hardware.")
    if failure := bisection.failure:
        yield Code(f"{failure.message}\n{failure.hint or ''}".strip())
    if bisection.outcome:
        yield Paragraph(" ".join(state_outcome(bisection)), "lead")
    if bisection.steps:
        header = ["run", "step", "arm", "left", "rounds", "change", "answer"]
        yield Table(
            header, [Line(word_step(bisection, x)) for x in bisection.steps], right=(3, 4, 5)
        )
        yield Paragraph(_NOTE, "note")
    if bisection.skipped:
        yield Bullets(
            [f"{bisection.name(at)} was skipped: {why}" for at, why in bisection.skipped.items()]
        )


def count_boots(bisection: Bisection) -> int:
    """Those of the rounds that counted."""
    return 2 * sum(len(step.costs) for step in bisection.steps)


def word_step(bisection: Bisection, step: Step) -> list[Cell]:
    pair, (change, interval), answer = step.pair, measure_step(bisection, step), _word_answer(step)
    return [
        Cell(step.run),
        Cell(_PURPOSES[pair.kind]),
        Cell(bisection.name(pair.arm), f"vs {bisection.name(pair.control)}"),
        Cell(str(step.suspects)),
        Cell(str(len(step.costs))),
        Cell(format_change(change), format_interval(interval) if interval else ""),
        Cell(answer, tone={"bad": "worse", "worse": "worse", "good": "better"}.get(answer, "")),
    ]


def _word_answer(step: Step) -> str:
    if not (step.over and step.costs):
        return "skipped" if step.over else "open"
    answer = Answer(step.question, step.costs)
    if step.pair.kind == "search":
        return "bad" if answer.value > step.question.size / 2 else "good"
    return "worse" if answer.interval.low > 0 else "not shown"


def measure_step(bisection: Bisection, step: Step) -> tuple[float | None, Interval | None]:
    """With the metric's own sign, which is not known while the ends are measured."""
    if not (step.costs and bisection.followed):
        return None, None
    found, sign = (
        step.question.estimate(step.costs),
        -1 if bisection.followed.better == "higher" else 1,
    )
    shown = found.interval if step.pair.kind != "search" else None
    bounds = shown and Interval(*sorted(as_change(sign * bound) for bound in shown))
    return as_change(sign * found.value), bounds


def state_outcome(bisection: Bisection) -> Iterator[str]:
    outcome, followed, name = bisection.outcome, bisection.followed, bisection.name
    assert outcome and followed
    steps = {step.pair: step for step in bisection.steps if step.costs}
    ends, noun = next(iter(steps)), "commit" if bisection.search.tree else "arm"

    def word(pair: Pair) -> str:
        change, interval = measure_step(bisection, steps[pair])
        figures = f"{format_change(change)} ({format_interval(interval)})"
        return f"{figures} from {name(pair.control)} to {name(pair.arm)}"

    parts = list_words(map(word, outcome.parts))
    match outcome.ending:
        case "found":
            culprit = bisection.search.candidates[outcome.suspects[0]]
            title = f' ("{culprit.title}")' * bool(culprit.title)
            yield f"The first bad {noun} is {culprit.name}{title}."
            yield f"On fresh boots, the change is {parts}."
        case "untestable":
            suspects = list_words(map(name, outcome.suspects), 12)
            yield f"The first bad {noun} is one of {suspects}, of which some had to be skipped."
            yield f"On fresh boots, the change is {parts}."
        case "several":
            yield f"No one {noun} is to blame: the change comes in several steps. It is {parts}."
            yield "To narrow down one of those, bisect between its two ends."
        case "unclear":
            yield f"No {noun} is named: the ends differ, but no single step could be confirmed."
            yield "The change may come in steps that are too small to find."
            yield from [f"Only this part is sure: {parts}."] * bool(parts)
        case "too-small":
            rounds = plural(len(steps[ends].costs), "round")
            yield f"No {noun} is named: any change is too small to find in {rounds} on this host."
            yield "More trials, a higher `stop.max_rounds` or a quieter host may show it."
        case "same":
            margin = format_share(bisection.margin)
            yield f"There is nothing to find: the last {noun} is not {margin} worse than the first."
        case "better":
            yield f"There is nothing to find: the last {noun} is better than the first."
    metric = (
        followed.label
        if followed.label.endswith(followed.metric)
        else f"{followed.label}: {followed.metric}"
    )
    yield f"The whole change is {word(ends)} ({metric})."


def describe_bisection(bisection: Bisection) -> dict[str, object]:
    """For JSON."""
    outcome, culprit, followed = bisection.outcome, bisection.culprit, bisection.followed

    def describe(step: Step) -> dict[str, object]:
        change, interval = measure_step(bisection, step)
        return {
            "run": step.run,
            "step": step.pair.kind,
            "control": bisection.name(step.pair.control),
            "arm": bisection.name(step.pair.arm),
            "rounds": len(step.costs),
            "change_pct": as_percent(change),
            **as_bounds(interval),
            "answer": _word_answer(step),
        }

    sure = [x for x in bisection.steps if outcome and x.costs and x.pair in outcome.parts]
    return {
        "id": bisection.id,
        "state": bisection.state,
        "error": bisection.failure and bisection.failure.model_dump(include={"message", "hint"}),
        "emulated": bisection.emulated,
        "outcome": outcome and outcome.ending,
        "culprit": culprit and culprit.name,
        "commit": culprit and culprit.commit,
        "suspects": list(map(bisection.name, outcome.suspects if outcome else ())),
        "finding": list(state_outcome(bisection)) if outcome else [],
        "point": followed and followed.label,
        "metric": followed and followed.metric,
        "parts": list(map(describe, sure)),
        "steps": list(map(describe, bisection.steps)),
        "skipped": {bisection.name(at): reason for at, reason in bisection.skipped.items()},
        "boots": count_boots(bisection),
    }
