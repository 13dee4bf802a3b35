"""The first screen's help."""

HELP: dict[str, dict[str, str]] = {
    "From here to a report": {
        "1": "Select a plan, such as demo. Enter checks it; Enter starts it.",
        "2": "Watch. Each round starts every arm afresh and measures them in turn.",
        "3": "Press r to read the results and x to save them, during the run or after it.",
    },
    "Keys": {},  # the screen's own
    "Words": {
        "arm": "One configuration under test. The first is the control.",
        "point": "One workload with one set of parameter values.",
        "round": "One fresh start of every arm, and its trials.",
    },
}
