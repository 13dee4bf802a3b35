"""Several runs together. Each keeps its own rounds and verdicts: nothing is pooled."""

from collections.abc import Callable, Iterator, Sequence

from twinbench.analysis.capacity.advice import advise
from twinbench.analysis.contrasts import Contrast, Shared, find_shared
from twinbench.analysis.decision import decide, decide_together
from twinbench.analysis.result import Result
from twinbench.analysis.rows import Row
from twinbench.model.spec import Spec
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
from twinbench.report.contrasts import name_runs, state_contrasts
from twinbench.report.decision import WORDS, state_decision
from twinbench.report.finding import state_finding
from twinbench.report.machines import introduce, name_runtime
from twinbench.report.sections.comparisons import OUTCOME, draw_outcome
from twinbench.report.wording import format_figures, format_start, name_pair, word_verdict
from twinbench.stats.figures import format_change, format_interval, format_share
from twinbench.text import list_words, plural

_ACROSS = 3  # runs in one table
_ALL_PAIRS = 4  # runs, up to which every pair of them gets a line
_RATIO = (
    "A ratio sets one run's change against another's: +50% against +20% is 1.5 / 1.2, or +25%. "
    "Its interval holds for all pairs of runs at once, wherever each run stopped. More rounds in "
    "both runs narrow it."
)
_ONE_PAIR = " Each line has the pair that lies furthest apart, among those that give the verdict."

_FACTS: dict[str, Callable[[Result], str]] = {
    "plan": lambda result: result.spec.plan.title,
    "CPU": lambda result: result.spec.host.cpu_model if result.spec.host else "unknown",
    "runs on": lambda result: name_runtime(result.spec.host) if result.spec.host else "unknown",
    "driver": lambda result: _name_driver(result.spec),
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
    shared = find_shared(results)
    between = [Section("between", "Does the cost differ?", list(_contrast(results, shared)))]
    return [
        Section("opening", "", list(_open(results, shared))),
        Section("comparisons", "Side by side", list(_compare(results, found))),
        *(between if shared else ()),
        Section("runs", "The runs", list(_describe(results))),
    ]


def _open(results: Sequence[Result], shared: Sequence[Shared]) -> Iterator[Block]:
    titles = {result.spec.plan.title for result in results}
    title = titles.pop() if len(titles) == 1 else "Runs side by side"
    yield Title(title, [f"{len(results)} runs side by side, never pooled"])
    decisions = [decide(result).decision for result in results]
    counts = list_words(f"{WORDS[each]} in {decisions.count(each)}" for each in decisions)
    yield Decided(decide_together(results), f"Of {len(results)} runs: {counts}.")
    yield Paragraph(" ".join(state_contrasts(results, shared)), "lead")
    for result in results:
        ruling, finding = decide(result), state_finding(result, advise(result))
        decided = [f"{WORDS[ruling.decision]}.", *state_decision(result, ruling)]
        yield Facts({}, _name(result), " ".join([*decided, *finding.main]))


def _contrast(results: Sequence[Result], shared: Sequence[Shared]) -> Iterator[Block]:
    names, every_pair = name_runs(results), len(results) <= _ALL_PAIRS
    for pair in dict.fromkeys(each.row.comparison for each in shared):
        lines = [
            _contrast_line(each, contrast, names)
            for each in shared
            if each.row.comparison == pair
            for contrast in (each.contrasts if every_pair else [each.telling])
        ]
        yield Heading(name_pair(pair))
        yield Table(["workload", "runs", "ratio", "95% interval", "verdict"], lines, right=[2])
    yield Paragraph(_RATIO + _ONE_PAIR * (not every_pair), "note")


def _contrast_line(shared: Shared, contrast: Contrast, names: Sequence[str]) -> Line:
    first, second, judgement = contrast
    changes = (format_change(shared.changes[at].change) for at in (second, first))
    return Line(
        [
            Cell(shared.row.point.label, shared.row.metric.name),
            Cell(f"{names[second]} against {names[first]}", " against ".join(changes)),
            Cell(format_change(judgement.change), tone="strong"),
            format_interval(judgement.interval),
            Cell(judgement.verdict, "withheld" * bool(judgement.withheld), judgement.verdict),
        ]
    )


def _compare(results: Sequence[Result], found: Found) -> Iterator[Block]:
    names = name_runs(results)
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
                ["workload", *(names[at] for at in some)],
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


def _name_driver(spec: Spec) -> str:
    if not spec.host:
        return "unknown"
    if spec.host.driver:
        return introduce(spec.host.driver)
    return "on the same host" if spec.measured.driver else "none"


def _names(result: Result) -> tuple[str, str]:
    about = ", ".join([result.spec.id, *(label.name.upper() for label in result.labels)])
    return "imported" if result.imported else result.spec.host_name, about


def _name(result: Result) -> str:
    return "{} ({})".format(*_names(result))


def _batches(numbers: Sequence[int]) -> list[Sequence[int]]:
    return [numbers[at : at + _ACROSS] for at in range(0, len(numbers), _ACROSS)]
