"""The first screen's help."""

from twinbench_tui.screen import EVERYWHERE, Help

HELP = {
    "From here to a report": {
        "1": "Select a plan, such as demo. Enter checks it; Enter starts it.",
        "2": "Watch. Each round starts every arm afresh and measures them in turn.",
        "3": "Press r to read the results and x to save them, during the run or after it.",
    },
    "Keys": {
        "↑ ↓, Tab": "Select; go between the plans and the runs.",
        "Enter": "Start the plan, behind any run under way; or open the run.",
        "e, n": "Compose a plan from the selected one, or from nothing.",
        "v": "A quick comparison: vary one setting, with no plan.",
        "Space, c": "Mark runs; see them side by side.",
        "r, x": "Read the marked or selected runs' results; export a report.",
        "m, M": "What each mitigation costs a workload: here; on another host.",
        "f": "Replay a footprint that `twinbench record` took.",
        "s": "Other machines: add one, examine it, start a plan there.",
        "d": "All that doctor found.",
        "b": "Build a guest image ahead of the run that needs it.",
        "a": "The appliance: address, scratch disk, KVM or Xen, shell, power.",
        "H": "History: each comparison over a host's runs, and its shifts.",
        "/": "Filter both lists. Esc clears it.",
        "q": "Leave. Runs go on.",
        **EVERYWHERE,
    },
    "Words": {
        "arm": "One configuration under test. The first is the control.",
        "point": "One workload with one set of parameter values.",
        "round": "One fresh start of every arm, and its trials.",
    },
}


def describe_home(on_appliance: bool) -> Help:
    absent = "b" if on_appliance else "a"
    keys = {key: meaning for key, meaning in HELP["Keys"].items() if key != absent}
    return HELP | {"Keys": keys}
