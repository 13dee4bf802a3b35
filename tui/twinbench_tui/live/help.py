"""The keys of the live screen, and how to read it."""

from collections.abc import Iterator

from textual.content import Content

from twinbench.report.result import Result
from twinbench_tui import styles
from twinbench_tui.dialogs.page import Item

_KEYS = {
    "p": "Pause after the current trial, or resume.",
    "s": "Stop the run and keep its complete rounds. Asks first.",
    "q, Ctrl+C": "Detach. The run goes on; `twinbench attach` comes back.",
    "↑ ↓ j k": "Select a row. Also PgUp, PgDn, Home and End.",
    "/": "Filter rows by name or verdict. Esc clears it.",
    "a, w": "All about the arms; all warnings and labels.",
    "t, Ctrl+P": "Light or dark; the command palette.",
}


def describe_screen(result: Result) -> Iterator[Item]:
    margin = f"{result.spec.plan.stop.margin * 100:g}%"
    signs = {
        "━━●━━": "The change and its 95% interval, valid however often you look.",
        "┊ │ ┊": f"Zero and the {margin} margin. Beyond it the axis is logarithmic.",
        "○": f"No interval yet: the first comes after round {result.first_interval_round}.",
        "~+4.2%": "Provisional: from the round under way, which doesn't count yet.",
        "▃▅▄▄": "The change in each of the latest rounds.",
        "▶": "Being measured now.",
        "≠": "The arms differ here.",
        "unchecked": "Delivered to the guest, but twinbench cannot see its effect.",
        "Δ b : a": "An interaction: the change in arm b against that in arm a.",
    }
    verdicts = {
        "worse": "The interval excludes zero, on the bad side for this metric.",
        "better": "The interval excludes zero, on the good side.",
        "same": f"The whole interval lies within {margin} of zero.",
        "differs": "Of an interaction: the two changes are not alike.",
        "undecided": "Too early or too noisy to say. It does not mean no difference.",
    }
    for index, (heading, terms) in enumerate(
        {"Keys": _KEYS, "Signs": signs, "Verdicts": verdicts}.items()
    ):
        if index:
            yield Content()
        yield Content.styled(heading, styles.STRONG)
        for term, meaning in terms.items():
            yield Content.styled(term, styles.VERDICTS.get(term, styles.ACTIVE)), Content(meaning)
