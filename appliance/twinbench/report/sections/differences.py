"""How the arms differ: in what they reported, in their kernels' settings and in their software."""

from collections.abc import Iterator, Sequence

from twinbench.analysis.result import Result
from twinbench.analysis.software import find_software
from twinbench.analysis.tunables import ABSENT, Tunable, find_tunables
from twinbench.plan.model import Comparison
from twinbench.report.blocks import Block, Cell, Facts, Figure, Fold, Line, Paragraph, Table
from twinbench.report.wording import name_pair
from twinbench.text import plural

TITLE = "What differs"

_SHOWN, _FOLDED = 12, 200  # settings of one comparison


def write(result: Result) -> Iterator[Block]:
    tunables, software = find_tunables(result), find_software(result)
    for pair, reported in result.differences.items():
        found = tunables.get(pair, [])
        shown = found if len(found) <= _SHOWN else [x for x in found[:_SHOWN] if x.is_likely]
        ours, theirs = software[pair.control], software[pair.arm]
        versions = [(x, ours.get(x, ABSENT), theirs.get(x, ABSENT)) for x in ours | theirs]
        rows = [(Cell(x.what), x.control, x.arm) for x in reported]
        rows += [(Cell(x), a, b) for x, a, b in versions if a != b and ours and theirs]
        if rows := rows + list(map(_as_row, shown)):
            terms = {name.text: f"{control} -> {arm}" for name, control, arm in rows}
            yield Figure("differences", _tabulate(pair, rows), [Facts(terms, name_pair(pair))])
        if rest := found[len(shown) :]:
            count = plural(len(rest), "more setting")
            text = f"Between {pair.control} and {pair.arm}, {count} differ{'s' * (not rest[1:])}."
            yield Paragraph(f"{text} The JSON report lists all under `settings`.", "note")
            table = _tabulate(pair, list(map(_as_row, rest[:_FOLDED])))
            yield Fold(
                f"The next {min(len(rest), _FOLDED)}", [Figure("differences", table, [table])]
            )
    first, *others = software.values()
    if shared := [f"{x} {v}" for x, v in first.items() if all(y.get(x) == v for y in others)]:
        yield Paragraph(f"All arms ran {', '.join(shared)}.", "note")


def _as_row(tunable: Tunable) -> tuple[Cell, str, str]:
    name = Cell(tunable.name, tunable.topic or "")
    return name, tunable.control or "(empty)", tunable.arm or "(empty)"


def _tabulate(pair: Comparison, rows: Sequence[tuple[Cell, str, str]]) -> Table:
    return Table(["What differs", pair.control, pair.arm], list(map(Line, rows)))


def describe_settings(result: Result) -> list[dict[str, object]]:
    """For JSON."""
    return [
        {**pair.model_dump(), "name": each.name, "source": each.source, "topic": each.topic}
        | {"control_state": each.control, "arm_state": each.arm, "likely": each.is_likely}
        for pair, found in find_tunables(result).items()
        for each in found
    ]
