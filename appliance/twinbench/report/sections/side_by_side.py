"""Several runs together. Each keeps its own rounds and verdicts: nothing is pooled."""

from collections.abc import Callable, Iterator, Sequence

from twinbench.analysis.capacity.advice import advise
from twinbench.analysis.decision import decide, decide_together
from twinbench.analysis.result import Result
from twinbench.analysis.rows import Row
from twinbench.report.blocks import (
    Block,
    Cell,
    Decided,
    Facts,
    Figure,
    Heading,
    Line,
    Paragraph,
    Section,
    Table,
    Title,
)
from twinbench.report.charts.forest import Axis, fit_axis
from twinbench.report.decision import WORDS, state_decision
from twinbench.report.finding import state_finding
from twinbench.report.sections.comparisons import OUTCOME, draw_outcome
from twinbench.report.wording import format_figures, format_start, name_pair, word_verdict
from twinbench.stats.figures import format_share
from twinbench.text import list_words, plural

_ACROSS = 3  # runs in one table

_FACTS: dict[str, Callable[[Result], str]] = {
    "plan": lambda result: result.spec.plan.title,
    "CPU": lambda result: result.spec.host.cpu_model if result.spec.host else "unknown",
    "kernels": lambda result: (
        list_words(arm.boot.observation.kernel for arm in result.arms if arm.boot) or "unknown"
    ),
    "started": lambda result: format_start(result.spec),
    "state": lambda result: f"{result.status.state}, {plural(result.rounds, 'round')}",
    "scale": lambda result: result.spec.scale or "unknown",
    "margin": lambda result: format_share(result.spec.plan.stop.margin),
    "labels": lambda result: ", ".join(label.name.upper() for label in result.labels) or "none",
}

Found = dict[str, dict[tuple[str, str], dict[int, Row]]]  # pair -> point and metric -> run -> row


def write(results: Sequence[Result]) -> list[Section]:
    found: Found = {}
    for at, result in enumerate(results):
        for row in result.judged_rows:
            points = found.setdefault(name_pair(row.comparison), {})
            points.setdefault((row.point.label, row.metric.name), {})[at] = row
    return [
        Section("opening", "", list(_open(results, found))),
        Section("comparisons", "Side by side", list(_compare(results, found))),
        Section("runs", "The runs", list(_describe(results))),
    ]


def _open(results: Sequence[Result], found: Found) -> Iterator[Block]:
    titles = {result.spec.plan.title for result in results}
    title = titles.pop() if len(titles) == 1 else "Runs side by side"
    yield Title(title, [f"{len(results)} runs side by side, never pooled"])
    decisions = [decide(result).decision for result in results]
    counts = list_words(f"{WORDS[each]} in {decisions.count(each)}" for each in decisions)
    yield Decided(decide_together(results), f"Of {len(results)} runs: {counts}.")
    yield Paragraph(_state_agreement(found), "lead")
    for result in results:
        ruling, finding = decide(result), state_finding(result, advise(result))
        decided = [f"{WORDS[ruling.decision]}.", *state_decision(result, ruling)]
        yield Facts({}, _name(result), " ".join([*decided, *finding.main]))


def _state_agreement(found: Found) -> str:
    shared = [
        (label, [each for row in runs.values() if (each := row.judgement.interval)])
        for points in found.values()
        for (label, _), runs in points.items()
        if len(runs) > 1
    ]
    if not shared:
        return "The runs have no comparison in common."
    common = f"The runs have {plural(len(shared), 'comparison')} in common."
    judged = [(label, intervals) for label, intervals in shared if len(intervals) > 1]
    if not judged:
        return f"{common} None has an interval in more than one run."
    apart = [
        label
        for label, intervals in judged
        if max(each.low for each in intervals) > min(each.high for each in intervals)
    ]
    if apart:
        return f"{common} On {len(apart)}, their intervals lie apart: {list_words(apart, 4)}."
    return f"{common} On none do their intervals lie apart."


def _compare(results: Sequence[Result], found: Found) -> Iterator[Block]:
    margin = min(result.spec.plan.stop.margin for result in results)
    axis = fit_axis((row.loss for result in results for row in result.judged_rows), margin)
    yield Figure("forest_key", {"axis": axis, "secondary": False}, [])
    for pair, points in found.items():
        yield Heading(pair)
        drawn: list[Line | Heading] = []
        for (label, metric), runs in points.items():
            drawn.append(Heading(f"{label}: {metric}"))
            for at, row in runs.items():
                outcome = draw_outcome(row, axis, results[at].spec.plan.stop.margin)
                drawn.append(Line([Cell(*_names(results[at])), *outcome]))
        header: list[str | Axis] = ["Run", "Change", axis, OUTCOME]
        present = sorted({at for runs in points.values() for at in runs})
        plain = [
            Table(
                ["workload", *(_column(results[at]) for at in some)],
                [
                    Line([next(iter(runs.values())).label, *(_cell(runs.get(at)) for at in some)])
                    for runs in points.values()
                ],
            )
            for some in _batches(present)
        ]
        yield Figure("table", Table(header, drawn, right=[1]), plain)


def _describe(results: Sequence[Result]) -> Iterator[Block]:
    for some in _batches(range(len(results))):
        runs = [results[at] for at in some]
        lines = [Line([name, *map(read, runs)]) for name, read in _FACTS.items()]
        plain = [Facts({name: read(x) for name, read in _FACTS.items()}, _name(x)) for x in runs]
        yield Figure("differences", Table(["", *map(_name, runs)], lines), plain)


def _cell(row: Row | None) -> Cell:
    if row is None:
        return Cell("not in this run")
    change, interval = format_figures(row)
    return Cell(f"{change} {word_verdict(row)}", interval, row.judgement.verdict)


def _column(result: Result) -> str:
    return result.spec.host_name if result.spec.member else result.spec.id


def _names(result: Result) -> tuple[str, str]:
    about = ", ".join([result.spec.id, *(label.name.upper() for label in result.labels)])
    return "imported" if result.imported else result.spec.host_name, about


def _name(result: Result) -> str:
    return "{} ({})".format(*_names(result))


def _batches(numbers: Sequence[int]) -> list[Sequence[int]]:
    return [numbers[at : at + _ACROSS] for at in range(0, len(numbers), _ACROSS)]
