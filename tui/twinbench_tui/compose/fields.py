"""The fields of the plan itself, of a workload and of the budget."""

from dataclasses import replace

from twinbench.plan.model import Stop
from twinbench.workloads.definition import SCALES, Definition
from twinbench.workloads.params import Param, as_written
from twinbench_tui.compose.draft import Draft, Table
from twinbench_tui.compose.values import text_field, value_field
from twinbench_tui.widgets.form import Field


def plan_fields(draft: Draft) -> list[Field | str]:
    return [
        Field(
            "name",
            "name",
            lambda: draft.name,
            lambda text: setattr(draft, "name", text.strip()),
            "It is saved under this name, for `twinbench run NAME` too.",
        ),
        text_field(
            draft.document,
            "title",
            "Heads the screen and the report.",
            "the question that it answers",
        ),
        text_field(draft.document, "description"),
    ]


def workload_fields(table: Table, definition: Definition | None) -> list[Field | str]:
    """Without a definition it is one of the operator's own, given by `run` or `path`."""
    fields: list[Field | str] = []
    if definition:
        fields.append(definition.title or definition.name)
        for name, param in definition.params.items():
            sweep = param.kind != "text" or isinstance(table.get(name), list)
            blank = as_written(param.default)
            fields.append(value_field(table, name, _describe(param, sweep), blank, sweep))
        if definition.rates and "slo" not in definition.params:
            about = "Such as p99 < 10ms: measures the highest rate that meets it."
            fields.append(text_field(table, "slo", about, definition.slo or "none"))
    else:
        command = "Runs under sh in each arm. Its elapsed time is the metric."
        fields.append(text_field(table, "name"))
        fields.append(
            text_field(table, "path") if "path" in table else text_field(table, "run", command)
        )
    return [
        *fields,
        "In each round",
        value_field(table, "trials", "For each arm; an even number.", "as the scale has it"),
        value_field(table, "seconds", "Of one trial.", "as the scale has it"),
        value_field(table, "warmup", "Trials that do not count.", "as the scale has it"),
        *_overrides(table),
        *filter(None, [definition.description if definition else ""]),
    ]


def stop_fields(table: Table) -> list[Field | str]:
    default = Stop()
    return [
        "A point stops once its verdicts are settled, or at these limits.",
        value_field(table, "max_rounds", "An interval takes 4.", "as the noise needs"),
        value_field(table, "max_time", "Such as 30m or 8h.", "no limit"),
        value_field(
            table, "margin", "A change within it counts as the same.", f"{default.margin:.0%}"
        ),
        *_overrides(table),
    ]


def _overrides(table: Table) -> list[Field | str]:
    """What the plan sets apart for one scale, which would otherwise silently win over an edit."""
    fields: list[Field | str] = []
    for scale in SCALES:
        if own := table.get(scale):
            fields.append(f"Instead, at scale {scale}")
            for key, value in own.items():
                field = value_field(own, key, blank="as above", sweep=isinstance(value, list))
                fields.append(replace(field, key=f"{scale}.{key}"))
    return fields


def _describe(param: Param, sweep: bool) -> str:
    choices = f"One of {', '.join(map(as_written, param.choices))}." * bool(param.choices)
    text = f"{param.help.strip().rstrip('.')}." * bool(param.help)
    return " ".join(filter(None, [text, choices, "Commas make a sweep." * sweep]))
