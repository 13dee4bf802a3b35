"""The result as plain text, for a terminal, a serial line or a ticket."""

import textwrap
from collections.abc import Iterator, Sequence

from twinbench.plan.units import format_duration, format_size
from twinbench.report.result import ArmResult, Result
from twinbench.report.rows import Row
from twinbench.report.wording import format_change, format_interval, format_value, name_interaction
from twinbench.store.records import Checker
from twinbench.text import columns, plural, printable

_WIDTH = 80
_MOST_ROWS = 200  # beyond which secondary metrics would bury the verdicts


def render(results: Sequence[Result]) -> str:
    return printable("\n\n".join("\n".join(_lines(result)).rstrip() for result in results))


def _lines(result: Result) -> Iterator[str]:
    spec, bench = result.spec, result.spec.bench
    took = f" in {format_duration(sum(result.round_seconds))}" if result.rounds else ""
    yield spec.plan.title
    yield f"Run {spec.id}: {result.status.state}, {plural(result.rounds, 'round')}{took}"
    yield f"Host {bench.hostname}: {bench.cpu_model}, {bench.accelerator}, scale {spec.scale}"
    for label in result.labels:
        yield _wrap(f"{label.name.upper()}: {label.text}")
    if failure := result.status.failure:
        yield from ("", failure.message, failure.hint or "")

    yield ""
    for arm in result.arms:
        yield from _arm(arm)
    for ramp, rate in result.status.saturation.items():
        yield f"In {ramp}, a rate of 100% is the control's saturation: {format_value(rate, '/s')}"
    shown = result.primary_rows if len(result.rows) > _MOST_ROWS else list(result.rows)
    for pair in spec.plan.comparisons:
        yield from ("", f"{pair.arm} against {pair.control}")
        for each in result.differences.get(pair, ()):
            yield _wrap(f"  {each.what}: {each.control} -> {each.arm}", "      ")
        header = ["workload", pair.control, pair.arm, "change", "95% interval", "verdict"]
        rows = [_cells(row) for row in shown if row.comparison == pair]
        yield from ("", columns([header, *rows], right=(1, 2, 3)))
    for interaction in spec.plan.interactions:
        found = [row for row in result.interactions if row.interaction == interaction]
        question = f"Does {interaction.factor} cost the same across {interaction.across}?"
        yield from ("", question, f"  {name_interaction(found[0])}", "")
        rows = [
            [
                row.point.label,
                format_change(each.change),
                format_interval(each.interval),
                each.verdict,
            ]
            for row in found
            for each in [row.judgement]
        ]
        yield columns([["workload", "change", "95% interval", "verdict"], *rows], right=(1,))

    yield from ("", _wrap(_legend(result)))
    if len(shown) < len(result.rows):
        yield f"For the secondary metrics: twinbench report {spec.id} --json"
    if study := spec.plan.study:
        yield from ("", _wrap(f"The study: {study.by}"))
        context = {"It found, on other hardware and kernels": study.found, "Here": study.stand_ins}
        yield from (_wrap(f"{title}: {text}") for title, text in context.items() if text)
        yield ""
    for warning in result.warnings:
        yield _wrap(f"Warning: {warning}")


def _arm(result: ArmResult) -> Iterator[str]:
    if result.boot is None:
        yield f"Arm {result.arm.name}: not booted"
        return
    seen, checks = result.boot.observation, result.boot.verification
    size = f"{plural(seen.vcpus, 'vCPU')}, {format_size(result.arm.memory or seen.memory)}"
    state = "verified" if result.verified else "NOT VERIFIED"
    yield f"Arm {result.arm.name}: {seen.virt}, Linux {seen.kernel}, {size}, {state}"
    for title, settings in (("seen by effect", checks.checked), ("unchecked", checks.unchecked)):
        if settings:
            yield _wrap(f"  {title}: {', '.join(settings)}", "    ")
    if checker := result.boot.checker:
        yield _wrap(f"  spectre-meltdown-checker: {_findings(checker)}", "    ")


def _findings(checker: Checker) -> str:
    words = {True: "vulnerable to", None: "cannot tell for", False: "not vulnerable to"}
    groups = {
        title: [each.cve for each in checker.findings if each.vulnerable is state]
        for state, title in words.items()
    }
    listed = (f"{title} {', '.join(cves)}" for title, cves in groups.items() if cves)
    return checker.problem or "; ".join(listed)


def _cells(row: Row) -> list[str]:
    judgement, unit = row.judgement, row.metric.unit
    change, interval = format_change(judgement.change), format_interval(judgement.interval)
    if judgement.difference is not None:  # a ratio means nothing where values include zero
        change = f"{judgement.difference:+.3g} {unit}".strip()
        if bounds := judgement.difference_interval:
            interval = f"{bounds.low:+.3g} to {bounds.high:+.3g}"
    verdict = judgement.verdict if judgement.rounds else "no valid round"
    return [
        row.point.label if row.primary else f"  {row.metric.name}",
        format_value(judgement.control, unit),
        format_value(judgement.arm, unit),
        change,
        interval,
        verdict if row.primary else "",
    ]


def _legend(result: Result) -> str:
    legend = f"'same' means that the interval lies within {result.spec.plan.stop.margin * 100:g}%."
    undecided = any(row.judgement.verdict == "undecided" for row in result.primary_rows)
    if not undecided or result.live or result.status.failure:
        return legend
    more = max(result.first_interval_round - result.rounds, 4)
    return (
        f"{legend} 'undecided' is not 'no difference'; for more rounds: "
        f"twinbench resume {result.spec.id} --rounds {more}"
    )


def _wrap(text: str, indent: str = "  ") -> str:
    return textwrap.fill(text, _WIDTH, subsequent_indent=indent, break_on_hyphens=False)
