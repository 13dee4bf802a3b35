"""Several runs as columns. Each keeps its own rounds and verdicts: nothing is pooled."""

from collections.abc import Callable, Iterator, Sequence

from textual.content import Content

from twinbench.analysis.decision import decide
from twinbench.analysis.result import Result
from twinbench.analysis.rows import InteractionRow
from twinbench.report.decision import WORDS
from twinbench.report.wording import name_interaction, name_pair
from twinbench.stats.figures import format_change, format_interval, format_share
from twinbench.text import plural
from twinbench_tui import styles
from twinbench_tui.content import GAP, join, left, line, right
from twinbench_tui.watching.entries import TableEntry, format_live, list_entries
from twinbench_tui.watching.platforms import describe_machine
from twinbench_tui.widgets.filter import matches

NAME = 14
NARROWEST = 29
_WIDEST = 60
_ONE_LINE = len("+1,000%  +1,000% to +1,000%  provisional")


def _name_host(result: Result) -> str:
    if (host := result.spec.host) is None:
        return f"{result.spec.host_name}, not reached"
    machines = "; ".join(map(describe_machine, host.machines))
    return machines or f"{host.hostname}, {host.accelerator}"


def _name_cpus(result: Result) -> str:
    if (host := result.spec.host) is None:
        return "unknown"
    others = (machine.facts.cpu_model or "unknown" for machine in host.machines[1:])
    return "; ".join(dict.fromkeys([host.cpu_model, *others]))


_FACTS: dict[str, Callable[[Result], str]] = {
    "decision": lambda result: WORDS[decide(result).decision],
    "plan": lambda result: result.spec.plan.title,
    "host": _name_host,
    "cpu": _name_cpus,
    "kernels": lambda result: ", ".join(
        dict.fromkeys(arm.boot.observation.kernel for arm in result.arms if arm.boot)
    ),
    "scale": lambda result: (
        f"{result.spec.scale or 'none'}, margin {format_share(result.spec.plan.stop.margin)}"
    ),
    "labels": lambda result: " ".join(label.name.upper() for label in result.labels) or "none",
}
_SEEN = ("host", "cpu", "kernels")  # only by a run that twinbench measured


def columns_that_fit(width: int) -> int:
    return max((width - NAME) // (NARROWEST + GAP.cell_length), 1)


def draw_heading(results: Sequence[Result], width: int) -> list[Content]:
    cells = [
        line(each.spec.id, styles.STRONG)
        + Content(" ")
        + line(f"{each.status.state}, {plural(each.rounds, 'round')}")
        for each in results
    ]
    return [across(Content(), cells, width)]


def draw_facts(results: Sequence[Result], width: int) -> list[Content]:
    lines = []
    for name, read in _FACTS.items():
        values = [
            "not known" if each.spec.imported and name in _SEEN else read(each) for each in results
        ]
        differs = len(set(values)) > 1
        style = styles.CAUTION if name == "labels" else styles.DIFFERENT if differs else ""
        label = Content.styled("≠ " if differs else "  ", styles.DIFFERENT) + line(
            name, styles.MUTED
        )
        lines.append(across(label, [line(value, style) for value in values], width))
    return lines


def draw_comparisons(results: Sequence[Result], query: str, width: int) -> list[Content]:
    lines = []
    found = [{_key(each): each for each in list_entries(result)} for result in results]
    every = dict.fromkeys(key for run in found for key in run)
    keys = [key for key in every if matches(query, " ".join(key))]
    for pair in dict.fromkeys(pair for pair, _ in keys):
        lines += [Content(), line(pair, f"{styles.STRONG} {styles.ACTIVE}")]
        for key in (key for key in keys if key[0] == pair):
            lines += _point(key[1], [run.get(key) for run in found], width)
    return lines if keys else [*lines, Content(), line("Nothing matches.", styles.CAUTION)]


def _key(entry: TableEntry) -> tuple[str, str]:
    source = entry.source
    if isinstance(source, InteractionRow):
        return name_interaction(source), entry.point.label
    return name_pair(source.comparison), source.label


def _point(label: str, entries: Sequence[TableEntry | None], width: int) -> Iterator[Content]:
    name, room = _widths(len(entries), width)
    if len(label) > name:
        yield line(label)
        label = ""
    cells = [_cell(entry, room >= _ONE_LINE) for entry in entries]
    for index, row in enumerate(zip(*cells, strict=True)):
        yield across(line("" if index else label), row, width)


def _cell(entry: TableEntry | None, one_line: bool) -> list[Content]:
    if entry is None:
        return [line("not in this run", styles.MUTED)] + [Content()] * (not one_line)
    style, judgement = styles.VERDICTS.get(entry.verdict, ""), entry.judgement
    change, verdict = line(format_change(judgement.change), style), line(entry.verdict, style)
    if entry.provisional and entry.change is not None:
        change = line(format_live(entry.change), styles.PROVISIONAL)
    interval = line(format_interval(judgement.interval), styles.MUTED)
    if one_line:
        return [join(GAP, [right(change, 7), left(interval, 18), verdict])]
    return [change + GAP + verdict, interval]


def _widths(count: int, width: int) -> tuple[int, int]:
    name = min(max(width - count * (_ONE_LINE + GAP.cell_length), NAME), 36)
    return name, min((width - name) // count - GAP.cell_length, _WIDEST)


def across(name: Content, cells: Sequence[Content], width: int) -> Content:
    indent, room = _widths(len(cells), width)
    return join(GAP, [left(name, indent), *(left(cell, room) for cell in cells)])
