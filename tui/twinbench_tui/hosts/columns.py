"""The heads of the hosts' columns, and what the chosen host is doing."""

from collections.abc import Sequence

from textual.content import Content

from twinbench.analysis.decision import decide
from twinbench.analysis.result import Result
from twinbench.report.decision import WORDS
from twinbench.report.wording import describe_activity
from twinbench.text import plural
from twinbench_tui import styles
from twinbench_tui.content import line, wrap_at_most
from twinbench_tui.results.columns import across

_NOTE_LINES = 2


def draw_heads(results: Sequence[Result], chosen: Result, width: int) -> list[Content]:
    names = [
        line(f"> {each.spec.host_name}", styles.BADGE)
        if each is chosen
        else line(each.spec.host_name, styles.STRONG)
        for each in results
    ]
    labels = [
        line(" ".join(label.name.upper() for label in each.labels), styles.CAUTION)
        for each in results
    ]
    decisions = [decide(each).decision for each in results]
    words = [line(WORDS[each], f"{styles.STRONG} {styles.DECISIONS[each]}") for each in decisions]
    rows = [names, words, list(map(_state, results)), labels]
    return [across(Content(), cells, width) for cells in rows if any(cells)]


def draw_note(result: Result, width: int) -> list[Content]:
    """Always as many lines, so that the table above keeps still."""
    spec, status = result.spec, result.status
    text = line(describe_activity(spec, status, result.rounds))
    if status.failure:
        text = line(status.failure.message, styles.BAD)
    text = line(f"{spec.host_name}:", styles.STRONG) + Content(" ") + text
    return [*wrap_at_most(text, width, _NOTE_LINES), Content()][:_NOTE_LINES]


def _state(result: Result) -> Content:
    status = result.status
    state = "waiting" if status.waiting else status.state
    words = f"{state}, {plural(result.rounds, 'round')}"
    if state == "running":
        now = min(result.rounds + 1, status.budget.rounds)
        words = f"round {now} of {status.budget.rounds}, {status.activity.phase}"
    elif not result.spec.host:
        words = "not reached"
    return line(words, styles.STATES[state])
