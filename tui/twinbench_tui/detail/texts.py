"""What the tools and the consoles printed, as text."""

from rich.cells import chop_cells
from textual.content import Content

from twinbench.model.records import LINK_RATE, LOADS, MET, OFFERED, Trial
from twinbench.stats.delta import NAMED_LIMITS
from twinbench.text import printable
from twinbench.workloads.counters import SYSTEM_CALLS
from twinbench_tui import styles
from twinbench_tui.content import GAP, join, line
from twinbench_tui.detail.data import Detail, nothing

_MOST_LINES = 400  # of one trial
_NOT_IMPORTED = "Imported trials come with their numbers alone."


def draw_output(detail: Detail, width: int, _height: int) -> list[Content]:
    lines, imported = [], detail.result.spec.imported
    for number, state, trial in reversed(detail.records.outputs):
        if trial.arm not in detail.arms or (imported and not trial.problem):
            continue
        kind = "warm-up" if trial.warmup else "trial"
        counting = trial.warmup and SYSTEM_CALLS.name in trial.metrics
        what = "counting system calls" if counting else f"{kind} {trial.number + 1}"
        if rate := trial.metrics.get(OFFERED):
            ending = "met" if trial.metrics[MET] else "missed"
            what = f"probe {trial.number + 1} at {rate:,.0f}/s, which {ending} the target"
        title = f"round {number}, arm {trial.arm}, {what}"
        title += " (its round was discarded)" * (state == "discarded")
        lines.append(line(title, f"{styles.STRONG} {styles.ACTIVE}"))
        if loads := _word_loads(trial):
            lines += line(loads, styles.CAUTION if trial.limited else styles.MUTED).wrap(width)
        if trial.problem:
            lines += line(f"✗ invalid: {trial.problem}", styles.BAD).wrap(width)
        text = _wrap(trial.output, width) or ([] if imported else ["(it printed nothing)"])
        lines += map(Content, text[:_MOST_LINES])
        if left_out := len(text[_MOST_LINES:]):
            lines.append(line(f"… and {left_out} more lines, in the run's file", styles.MUTED))
    if not lines:
        return nothing(_NOT_IMPORTED if imported else "No trial of this point has run yet.")
    return [line("The latest trials, newest first.", styles.MUTED), *lines]


def _word_loads(trial: Trial) -> str:
    shares = {name: share for name in LOADS if (share := trial.load_of(name)) is not None}
    link = [f"{trial.metrics[LINK_RATE]:,.1f} Mbit/s"] if LINK_RATE in trial.metrics else []
    if "link" in shares:
        link.append(f"{shares.pop('link'):.0%} full")
    loads = {"busiest CPU": [f"{name} {share:.0%}" for name, share in shares.items()], "link": link}
    parts = [f"{what}: {', '.join(figures)}" for what, figures in loads.items() if figures]
    cause = NAMED_LIMITS.get(trial.limited)
    limited = f"limited by {cause}" if cause else "limited" * bool(trial.limited)
    return "; ".join(filter(None, (*parts, limited)))


def list_guests(detail: Detail) -> list[str]:
    """The comparison's own come first."""
    consoles = detail.records.consoles
    return [name for name in dict.fromkeys([*detail.arms, *consoles]) if name in consoles]


def name_guests(detail: Detail) -> Content:
    guests = list_guests(detail)
    at = detail.turn % max(len(guests), 1)
    others = (line(name, styles.MUTED) for name in guests[at + 1 :] + guests[:at])
    return join(GAP, [*(line(name, styles.BADGE) for name in guests[at : at + 1]), *others])


def draw_console(detail: Detail, width: int, _height: int) -> list[Content]:
    if not (guests := list_guests(detail)):
        return nothing(
            _NOT_IMPORTED if detail.result.spec.imported else "No console is stored yet."
        )
    text = detail.records.consoles[guests[detail.turn % len(guests)]]
    return list(map(Content, _wrap(text, width))) or nothing("This console is empty.")


def _wrap(text: str, width: int) -> list[str]:
    lines = printable(text).expandtabs().rstrip().splitlines()
    return [part for each in lines for part in chop_cells(each, width) or [""]]
