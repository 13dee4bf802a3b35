"""What doctor found, on this host or on another."""

from collections.abc import Iterator, Sequence

from textual.content import Content

from twinbench.model.check import Check
from twinbench.text import plural
from twinbench_tui import styles
from twinbench_tui.content import block, line

SIGNS = {"ok": ("✓", styles.GOOD), "warning": ("!", styles.CAUTION), "problem": ("✗", styles.BAD)}


def list_findings(findings: Sequence[Check]) -> Iterator[tuple[Content, Content]]:
    """What needs attention comes first."""
    for each in sorted(findings, key=lambda each: list(SIGNS).index(each.level), reverse=True):
        sign, style = SIGNS[each.level]
        advice = block(f"\n{each.advice}", styles.MUTED) if each.advice else Content()
        yield line(f"{sign} {each.name}", style), block(each.state) + advice


def sum_up(findings: Sequence[Check], brief: bool = False) -> Content:
    for level, verdict in (("problem", "cannot measure"), ("warning", "can measure")):
        if names := [each.name for each in findings if each.level == level]:
            sign, style = SIGNS[level]
            why = f"; {plural(len(names), level)}: {', '.join(names)}"
            return line(f"{sign} {verdict}{'' if brief else why}", style)
    return line(f"✓ can measure{'' if brief else '; nothing to fix'}", styles.GOOD)
