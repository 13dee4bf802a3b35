"""Whether the cost differs between runs, in sentences and as JSON."""

from collections.abc import Iterator, Sequence

from twinbench.analysis.contrasts import (
    Contrast,
    Shared,
    combine,
    compares_hosts,
    distance,
    find_other_differences,
)
from twinbench.analysis.result import Result
from twinbench.report.wording import name_pair
from twinbench.stats.figures import (
    as_bounds,
    as_percent,
    format_change,
    format_interval,
    format_share,
)
from twinbench.stats.judge import Judgement
from twinbench.text import list_words, plural


def name_runs(results: Sequence[Result]) -> list[str]:
    """By their hosts, if that tells them apart."""
    hosts = [result.spec.host_name for result in results]
    return hosts if len(set(hosts) - {""}) == len(hosts) else [x.spec.id for x in results]


def state_contrasts(results: Sequence[Result], shared: Sequence[Shared]) -> list[str]:
    if not shared:
        return ["The runs have no comparison in common."]
    others = find_other_differences(results)
    of_hosts = compares_hosts(results, others)
    sentences = [
        f"The runs have {plural(len(shared), 'comparison')} in common.",
        *_state_verdicts(results, shared, "hosts" if of_hosts else "runs"),
    ]
    if of_hosts:
        sentences.append("This compares these hosts, and not their kinds.")
    if others:
        sentences.append(f"The runs {'also ' * of_hosts}differ in {list_words(others, 8)}.")
    labelled: dict[str, list[str]] = {}
    for name, result in zip(name_runs(results), results, strict=True):
        for label in result.labels:
            labelled.setdefault(label.name.upper(), []).append(name)
    return sentences + [f"{label} applies to {list_words(x)}." for label, x in labelled.items()]


def describe_contrasts(results: Sequence[Result], shared: Sequence[Shared]) -> dict[str, object]:
    ids = [result.spec.id for result in results]
    return {
        "verdict": combine(each.verdict for each in shared) if shared else None,
        "finding": state_contrasts(results, shared),
        "other_differences": find_other_differences(results),
        "results": [
            {
                "workload": each.row.point.workload,
                "params": each.row.point.params,
                "metric": each.row.metric.name,
                "better": each.row.metric.better,
                **each.row.comparison.model_dump(),
                "verdict": each.verdict,
                "runs": [{"run": ids[at], **_figures(x)} for at, x in each.changes.items()],
                "pairs": [_describe_pair(ids, pair) for pair in each.contrasts],
            }
            for each in shared
        ],
    }


def _describe_pair(ids: Sequence[str], pair: Contrast) -> dict[str, object]:
    runs, judgement = {"first": ids[pair.first], "second": ids[pair.second]}, pair.judgement
    outcome = {"verdict": judgement.verdict, "withheld": judgement.withheld}
    return {**runs, **_figures(judgement), **outcome}


def _figures(judgement: Judgement) -> dict[str, object]:
    return {"change_pct": as_percent(judgement.change), **as_bounds(judgement.interval)}


def _state_verdicts(
    results: Sequence[Result], shared: Sequence[Shared], noun: str
) -> Iterator[str]:
    one_pair = len({each.row.comparison for each in shared}) == 1

    def name(each: Shared) -> str:
        return each.row.label + f" ({name_pair(each.row.comparison)})" * (not one_pair)

    def names(found: Sequence[Shared]) -> str:
        return list_words(map(name, found), 4)

    def quote(found: Sequence[Shared]) -> str:
        furthest = max(found, key=lambda each: distance(each.telling))
        return _quote(furthest, name(furthest), name_runs(results))

    differing, same, undecided = (
        [each for each in shared if each.verdict == verdict]
        for verdict in ("differs", "same", "undecided")
    )
    if differing:
        yield f"The cost differs between the {noun} on {names(differing)}."
        yield quote(differing)
    if same:
        margin = format_share(max(result.spec.plan.stop.margin for result in results))
        subject = "It is the same" if differing else f"The cost is the same between the {noun}"
        yield f"{subject} (within {margin}) on {names(same)}."
    if undecided:
        subject = "it differs" if differing or same else f"the cost differs between the {noun}"
        yield f"Whether {subject} is undecided on {names(undecided)}."
    if not differing and (bounded := [x for x in undecided if _is_open(x.telling.judgement)]):
        yield quote(bounded)
    if doubted := next((each for each in undecided if each.telling.judgement.doubt), None):
        yield f"On {name(doubted)}, in at least one run, {doubted.telling.judgement.doubt}."


def _is_open(judgement: Judgement) -> bool:
    return judgement.interval is not None and not judgement.doubt


def _quote(shared: Shared, name: str, runs: Sequence[str]) -> str:
    first, second, judgement = shared.telling
    before, after = (format_change(shared.changes[at].change) for at in (first, second))
    return (
        f"On {name}, {shared.row.metric.name} changes by {before} on {runs[first]} and by {after} "
        f"on {runs[second]}, a ratio of {format_change(judgement.change)} "
        f"(95% interval {format_interval(judgement.interval)})."
    )
