"""The parts of a draft, as a list to choose from."""

from collections.abc import Sequence

from twinbench_tui import styles
from twinbench_tui.compose.choices import HostChoices
from twinbench_tui.compose.draft import DraftPart
from twinbench_tui.content import line, named
from twinbench_tui.widgets.menu import Option

ADD_ARM, ADD_WORKLOAD, OWN_COMMAND = "add an arm", "add a workload", "(command)"
_NAME = 18  # columns

HELP = {
    "In the fields": {
        "↑ ↓, Tab": "Go to another field.",
        "← →, Space": "Change a < choice >.",
        "F1": "This help, since ? is text there.",
    },
    "Good to know": {
        "control": "The first arm. Each of the others is compared with it.",
        "other keys": "Those without a field are kept as they are. Comments are not.",
    },
}


def identify(part: DraftPart) -> str:
    """By its table, which outlasts a new name or number."""
    return str(id(part.table))


def outline(parts: Sequence[DraftPart], at_fault: DraftPart | None) -> list[Option]:
    def listed(kind: str) -> list[Option]:
        options = []
        for index, part in enumerate(each for each in parts if each.kind == kind):
            control = kind == "arm" and not index and part.key.startswith("arms.")
            note = line("control" * control, styles.MUTED)
            if at_fault and at_fault.table is part.table:
                note = line("✗", styles.BAD)
            options.append(Option(identify(part), line(part.label), note))
        return options

    def title(text: str) -> Option:
        return Option(None, line(text, f"{styles.STRONG} {styles.ACTIVE}"))

    return [
        title("Plan"),
        *listed("plan"),
        *listed("stop"),
        title("Arms"),
        *listed("arm"),
        Option(ADD_ARM, line(f"+ {ADD_ARM}", styles.MUTED)),
        title("Workloads"),
        *listed("workload"),
        Option(ADD_WORKLOAD, line(f"+ {ADD_WORKLOAD}", styles.MUTED)),
    ]


def workload_options(choices: HostChoices) -> list[Option]:
    options = [
        Option(name, named(name, _NAME, each.title), line(each.area, styles.MUTED))
        for name, each in choices.workloads.items()
    ]
    return [*options, Option(OWN_COMMAND, named(OWN_COMMAND, _NAME, "A command of your own"))]
