"""The keys of the live screen, and how to read it."""

from twinbench.analysis.result import Result
from twinbench.report.decision import name_limit
from twinbench.stats.figures import format_share
from twinbench.stats.interval import FIRST_INTERVAL
from twinbench_tui.screen import EVERYWHERE, Help

_KEYS = {
    "↑ ↓, Enter": "Select a row; see its trials, rounds, output and consoles.",
    "/, o, g": "Filter rows; put them in another order; group them by verdict.",
    "a, w": "All about the arms; the decision in full, warnings and actions.",
    "b": "Of a mitigation bill: its waterfall.",
    "m": "The steering keys below, as a menu.",
    "r, x": "Results: the finding, the scorecard and capacity; export a report.",
    "W": "Why: profile what moved once the run has ended, and walk through the answer.",
    "h, Esc": "Home: the host, plans and all runs. This run goes on.",
    "q": "Detach. The run goes on; `twinbench attach` comes back.",
    **EVERYWHERE,
}
_STEERING = {
    "p": "Pause after the current trial, or resume.",
    "s": "Stop the run and keep its complete rounds. Asks first.",
    "-": "Skip the selected workload, ending its trial now, or take it back.",
    "f": "Spend the next rounds on the selected workload.",
    "+": "Add rounds, also to a finished run.",
    "n": "Queue another plan, to start when this run ends.",
}
_REBOOTS = {"reboots": "Once this run has ended, p, f and + ask before they reboot again."}


def describe_screen(result: Result) -> Help:
    margin = format_share(result.spec.plan.stop.margin)
    signs = {
        "━━●━━": "The change and its 95% interval, valid however often you look.",
        "┊ │ ┊": f"Zero and the {margin} margin, then logarithmic. Worse is to the right.",
        "○": f"No interval yet: before round {FIRST_INTERVAL}, only a large change gets one.",
        "~+4.2%": "Provisional: from the round under way, which doesn't count yet.",
        "▃▅▄▄": "The change in each of the latest rounds. Worse is up.",
        "━━▶": "It goes on beyond the axis. A change that dwarfs the others is left there.",
        "▶": "Before a name: being measured now.",
        "load": "Of the busiest CPU, in the latest trials; for the host, of all its CPUs.",
        "steal": "The share of those trials for which the host kept the arm waiting.",
        "≠": "The arms differ here.",
        "unchecked": "Delivered to the arm, but twinbench cannot see its effect.",
        "Δ b : a": "An interaction: the change in arm b against that in arm a.",
    }
    verdicts = {
        "GO, NO-GO": f"All is surely within {name_limit(result)}; something fails or is not.",
        "worse": "The interval excludes zero, on the bad side for this metric.",
        "better": "The interval excludes zero, on the good side.",
        "same": f"The whole interval lies within {margin} of zero.",
        "differs": "Of an interaction: the two changes are not alike.",
        "undecided": "Too early or too noisy to say. It does not mean no difference.",
    }
    steering = _STEERING | (_REBOOTS if result.spec.host and result.spec.host.rebooted else {})
    return {"Keys": _KEYS, "Signs": signs, "Steering": steering, "Verdicts": verdicts}
