"""A workload described for people: on a terminal, and as the page docs/workloads.md."""

import textwrap
from collections.abc import Sequence
from typing import get_args

from twinbench.plan.units import format_duration, format_size
from twinbench.text import columns, printable
from twinbench.workloads.counters import with_counters
from twinbench.workloads.definition import LOCATORS, SCALES, Area, Check, Definition
from twinbench.workloads.params import Param, as_written

Rows = list[list[str]]

_INTRODUCTION = """\
# Workloads

`twinbench workloads --markdown > docs/workloads.md` writes this page from the shipped definitions.
`twinbench workloads show NAME` prints one, and [Your own workloads](own-workloads.md) explains the
format. A workload's first metric gets the verdict. Those that count their operations also report
[the arm's counters](method.md#counters)."""


def as_text(definition: Definition) -> str:
    parts = [
        ": ".join(filter(None, (definition.name, definition.title))),
        _filled(definition.description, 80),
        _filled(_needs(definition), 80),
        *(columns(rows) for rows in _tables(with_counters(definition))),
    ]
    return "\n\n".join(filter(None, parts))


def as_markdown(definitions: Sequence[Definition]) -> str:
    ordered = sorted(definitions, key=lambda each: get_args(Area).index(each.area))
    index = [[f"[{each.name}](#{each.name})", each.area, each.title] for each in ordered]
    parts = [_INTRODUCTION, _markdown_table([["workload", "area", "measures"], *index])]
    for each in ordered:
        parts += [
            f"## {each.name}",
            _filled(_escaped(each.description or each.title), 100),
            _filled(_needs(each), 100),
            *map(_markdown_table, _tables(each)),
        ]
    return "\n\n".join(filter(None, parts))


def _needs(definition: Definition) -> str:
    needs = [
        f"image {definition.image}",
        definition.packages and f"the packages {', '.join(definition.packages)}",
        *(f"the container {x} for its {part}" for part, x in definition.containers.items()),
        definition.needs_driver and "the driver",
        definition.memory and f"{format_size(definition.memory)} of memory",
        definition.disk and f"a disk of {format_size(definition.disk)}",
    ]
    counts = " Counts its operations." if definition.trial.operations else ""
    if others := [metric.name for metric in definition.judged[1:]]:
        counts += f" Also gives a verdict on {', '.join(others)}."
    if definition.open_loop:
        counts += (
            " At a rate it measures p99, p50, p99.9, throughput and loss, and it takes an slo."
        )
    return f"Needs {'; '.join(str(need) for need in needs if need)}.{counts}"


def _tables(definition: Definition) -> list[Rows]:
    """Each with its heading row first. Empty ones are left out."""
    params = [
        [name, as_written(param.default), _values(param), param.help]
        for name, param in definition.params.items()
    ]
    metrics = [[each.name, each.unit, each.better or ""] for each in definition.metrics]
    locators = [[name, printable(each)] for name, each in definition.locators.items()]
    checks = [[_rule(check), check.problem] for check in definition.checks]
    sizings = {scale: definition.sizing(scale) for scale in SCALES}
    scales = [
        [
            scale,
            format_duration(sizing.seconds),
            str(sizing.trials),
            f"{sizing.warmup}, and {sizing.first_warmup} after a server's start"
            if sizing.first_warmup
            else str(sizing.warmup),
        ]
        for scale, sizing in sizings.items()
    ]
    tables = [
        [["parameter", "default", "values", "meaning"], *params],
        [["metric", "unit", "better"], *metrics],
        [["metric", LOCATORS.get(definition.trial.parser, "")], *locators],
        [["check", "otherwise"], *checks],
        [["scale", "a trial", "trials", "warm-up trials"], *scales],
    ]
    return [rows for rows in tables if len(rows) > 1]


def _values(param: Param) -> str:
    if param.choices:
        return ", ".join(map(as_written, param.choices))
    ends = (("from", param.min), ("up to", param.max))
    return " ".join((param.kind, *(f"{word} {end}" for word, end in ends if end is not None)))


def _rule(check: Check) -> str:
    if check.min == check.max:
        return f"{check.metric} is {check.min:.10g}"
    ends = (("at least", check.min), ("at most", check.max))
    limits = " and ".join(f"{words} {end:.10g}" for words, end in ends if end is not None)
    return f"{check.metric} is {limits}"


def _filled(text: str, width: int) -> str:
    return "\n\n".join(
        textwrap.fill(paragraph.strip(), width, break_on_hyphens=False)
        for paragraph in text.strip().split("\n\n")
    )


def _escaped(text: str) -> str:
    return text.translate({ord(sign): f"\\{sign}" for sign in "|*<"})


def _markdown_table(rows: Rows) -> str:
    heading, *body = ([_escaped(" ".join(cell.split())) for cell in row] for row in rows)
    lines = [[cell.capitalize() for cell in heading], ["---"] * len(heading), *body]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
