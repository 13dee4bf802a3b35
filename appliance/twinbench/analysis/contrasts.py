"""The comparisons that several runs share, and whether their cost differs between the runs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

from twinbench.analysis.result import Result
from twinbench.analysis.rows import Row, rounds_of
from twinbench.analysis.settings import differing_keys
from twinbench.analysis.work import add_rounds, find_cpu_parts
from twinbench.stats.contrast import contrast
from twinbench.stats.judge import Judgement, Verdict, judge
from twinbench.workloads.counters import SERVER_CPU

# What one plan leaves to each host.
_OF_THE_HOST = {"virt", "vcpus", "threads", "memory", "kernel release", "scale", "driver"}
_NOT_AS_ASKED = "an arm was not what it was asked to be"

_Subject = tuple[str, str, str]  # control, arm and point


class Contrast(NamedTuple):
    first: int  # places among the results
    second: int
    judgement: Judgement


@dataclass(frozen=True)
class Shared:
    """One metric of one comparison at one point, in two runs or more."""

    row: Row  # of the first run that judges it
    changes: dict[int, Judgement]  # by run, with the intervals that the contrasts are made of
    contrasts: tuple[Contrast, ...]  # one for each pair of those runs

    @property
    def verdict(self) -> Verdict:
        return combine(each.judgement.verdict for each in self.contrasts)

    @property
    def telling(self) -> Contrast:
        """Of the pairs that give it its verdict, the one that lies furthest apart."""
        verdict = self.verdict
        return max((x for x in self.contrasts if x.judgement.verdict == verdict), key=distance)


def distance(pair: Contrast) -> float:
    """The same whichever run comes first."""
    ratio = 1 + (pair.judgement.change or 0)
    return 1 - (1 / ratio if ratio > 1 else ratio)


def combine(verdicts: Iterable[Verdict]) -> Verdict:
    found = set(verdicts)
    return "differs" if "differs" in found else "same" if found == {"same"} else "undecided"


def find_shared(results: Sequence[Result]) -> list[Shared]:
    """By the names of arms, point and metric, since each host fits the arms to itself."""
    found: dict[tuple[_Subject, str], dict[int, Row]] = {}
    with_cpu: dict[_Subject, dict[int, Row]] = {}
    for at, result in enumerate(results):
        for subject, row in _list_subjects(result):
            found.setdefault((subject, row.metric.name), {})[at] = row
            if row.primary and find_cpu_parts(row.point.definition):
                with_cpu.setdefault(subject, {})[at] = row
    # A host that reboots with its driver judges a server by this. The others count it too.
    matched = [
        (next(iter(rows.values())), with_cpu.get(subject, {}) | rows)
        if metric == SERVER_CPU.name
        else (next(iter(rows.values())), rows)
        for (subject, metric), rows in found.items()
    ]
    matched = [(lead, rows) for lead, rows in matched if len(rows) > 1]
    family = sum(len(rows) for _, rows in matched)
    shared = []
    for lead, rows in matched:
        changes = {at: _judge(results[at], rows[at], lead, family) for at in sorted(rows)}
        margin = min(row.rules.margin for row in rows.values())
        contrasts = (
            Contrast(first, second, contrast(changes[first], changes[second], margin))
            for first, second in combinations(changes, 2)
        )
        shared.append(Shared(lead, changes, tuple(contrasts)))
    return shared


def find_other_differences(results: Sequence[Result]) -> list[str]:
    """What else than their hosts may be why measured runs disagree."""
    seen = [result for result in results if result.spec.host]
    pairs = combinations(seen, 2)
    return list(dict.fromkeys(key for one, other in pairs for key in _differences(one, other)))


def compares_hosts(results: Sequence[Result], differences: Iterable[str]) -> bool:
    """Whether these are runs of one plan, each on a host of its own."""
    specs = [result.hider.stored for result in results]
    hosts = {(spec.describe_host()["uri"], spec.host_name) for spec in specs if not spec.imported}
    return len(hosts) == len(specs) and _OF_THE_HOST.issuperset(differences)


def _list_subjects(result: Result) -> Iterator[tuple[_Subject, Row]]:
    """As stored: two runs may give one marker to different values."""
    stored = result.hider.stored
    pairs = dict(zip(result.spec.plan.comparisons, stored.plan.comparisons, strict=True))
    for row in result.judged_rows:
        pair = pairs[row.comparison]
        yield (pair.control, pair.arm, stored.points[row.point.index].label), row


def _judge(result: Result, row: Row, lead: Row, family: int) -> Judgement:
    """Anew, since the runs now share one error rate."""
    rules = replace(row.rules, family=max(family, row.rules.family))
    if result.unverified or result.microcode_unloaded:
        rules = replace(rules, unfit=_NOT_AS_ASKED)
    is_own = row.metric.name == lead.metric.name
    metrics = [row.metric] if is_own else find_cpu_parts(row.point.definition)
    parts = [rounds_of(result.deltas, row.point, each, row.comparison) for each in metrics]
    if is_own:
        return judge(add_rounds(parts), rules)
    if not row.cpu:
        return Judgement(rounds=0)
    resolution = lead.metric.resolution
    return judge(add_rounds(parts), replace(rules, clipped=False, resolution=resolution))


def _differences(one: Result, other: Result) -> Iterator[str]:
    ours, theirs = one.hider.stored, other.hider.stored
    arms = {arm.name: (arm, x.boot) for arm, x in zip(theirs.plan.arms, other.arms, strict=True)}
    for arm, own in zip(ours.plan.arms, one.arms, strict=True):
        if arm.name in arms:
            like, boot = arms[arm.name]
            yield from differing_keys(arm, like)
            if boot and own.boot and boot.observation.kernel != own.boot.observation.kernel:
                yield "kernel release"
    if ours.scale != theirs.scale:
        yield "scale"
    if ours.has_own_driver != theirs.has_own_driver:
        yield "driver"
    work = {point.label: (point.env, point.definition.trial) for point in ours.points}
    for point in theirs.points:
        if work.get(point.label) not in (None, (point.env, point.definition.trial)):
            yield "workloads"
