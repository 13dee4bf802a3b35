"""The heads of the hosts' columns, and what the hosts are doing."""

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
from twinbench_tui.watching.reboots import describe_reboot, draw_reboot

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
    """Never fewer lines, so that the table above keeps still."""
    spec, status = result.spec, result.status
    name = line(f"{spec.host_name}:", styles.STRONG) + Content(" ")
    if status.failure:
        lines = wrap_at_most(name + line(status.failure.message, styles.BAD), width, _NOTE_LINES)
    elif describe_reboot(result):
        lines = draw_reboot(result, name, width)
    else:
        text = name + line(describe_activity(spec, status, result.rounds))
        lines = wrap_at_most(text, width, _NOTE_LINES)
    return lines + [Content()] * (_NOTE_LINES - len(lines))


def draw_reboots(results: Sequence[Result], width: int, most: int) -> list[Content]:
    """Of the hosts that are not chosen, whether or not their columns are in sight."""
    reboots = [line(text).wrap(width) for text in map(describe_reboot, results) if text]
    lines: list[Content] = []
    while reboots and len(lines) + len(reboots[0]) <= most:
        lines += reboots.pop(0)
    if reboots:
        lines.append(line(f"{len(reboots)} more rebooting: ← → shows each.", styles.MUTED))
    return lines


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
