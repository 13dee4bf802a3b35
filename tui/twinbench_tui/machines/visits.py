"""Doctor's visit to a saved machine, and how it is shown."""

from collections.abc import Sequence
from typing import NamedTuple

from textual.content import Content

from twinbench.model.check import Check
from twinbench.service.doctor import checks
from twinbench.service.saved_machines import find_run_on, read_machine
from twinbench_tui import styles
from twinbench_tui.content import hanging, line, widest
from twinbench_tui.findings import list_findings, sum_up


class Visit(NamedTuple):
    """With neither, it is under way."""

    findings: Sequence[Check] = ()
    put_off_for: str | None = None  # a run that it would disturb


def visit(saved: str, even_if_busy: bool) -> Visit:
    """For a worker's thread."""
    uri = read_machine(saved)
    if not even_if_busy and (run := find_run_on(uri)):
        return Visit(put_off_for=run)
    return Visit(checks.examine(uri))


def draw_state(found: Visit) -> Content:
    """For the list."""
    if found.put_off_for:
        return line(f"in use by {found.put_off_for}", styles.ACTIVE)
    if not found.findings:
        return line("looking…", styles.MUTED)
    return sum_up(found.findings, brief=True)


def draw_visit(found: Visit, width: int) -> list[Content]:
    if found.put_off_for:
        text = f"Run {found.put_off_for} is using it, and doctor would disturb that. "
        return line(f"{text}Press d to look all the same.").wrap(width)
    if not found.findings:
        return [line("Looking at it…", styles.MUTED)]
    items = list(list_findings(found.findings))
    indent = min(widest(name for name, _ in items) + 2, width // 3)
    lines = [each for item in items for each in hanging(*item, indent, width)]
    return [*sum_up(found.findings).wrap(width), Content(), *lines]
