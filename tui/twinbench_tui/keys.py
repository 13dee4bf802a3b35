"""Every key, with the one thing that it means on whichever screen has it."""

from collections.abc import Iterable
from typing import NamedTuple

from textual.binding import Binding, BindingType


class Key(NamedTuple):
    names: str  # Textual's, with commas between them
    shown: str
    meaning: str
    # What a footer may call it. One that only moves has none: its screen says where it leads.
    labels: tuple[str, ...] = ()

    def bind(self, action: str, tooltip: str = "", label: str = "", show: bool = True) -> Binding:
        label = label or self.labels[0]
        return Binding(self.names, action, label, show, tooltip=tooltip or self.meaning)


OPEN = Key("enter", "Enter", "Go on with what is selected")
BACK = Key("escape", "Esc", "Go back")
UP_DOWN = Key("up,down,k,j", "Up, Down", "Select, or scroll")
PAGES = Key("pageup,pagedown,home,end", "PgUp, PgDn, Home, End", "Select or scroll further")
SIDEWAYS = Key("left,right", "Left, Right", "Go to what is beside this")
NEXT_PART = Key("tab,shift+tab", "Tab", "Go to the next part of the screen")
VIEWS = Key("1,2,3,4,5,6,7", "1 to 7", "Go to the view of that number")

HELP = Key("question_mark,f1", "?", "The screen's keys, and how to read it", ("Help",))
QUIT = Key("q", "q", "Leave twinbench. Runs and builds go on", ("Quit", "Detach"))
QUIT_ANYWHERE = Key("ctrl+c", "Ctrl+C", "Leave, also from a field or a question", ("Quit",))
HOME = Key("h", "h", "Home: this host, the plans and all runs", ("Home",))
THEME = Key("t", "t", "Light or dark", ("Light or dark",))
FILTER = Key("slash", "/", "Show only some of the lines", ("Filter",))
SWITCH = Key("space", "Space", "Switch a mark, a choice or what is shown", ("Mark", "Switch"))
PREVIOUS = Key("left_square_bracket", "[", "The previous comparison or run", ("Previous",))
NEXT = Key("right_square_bracket", "]", "The next comparison or run", ("Next",))
WIDE = Key("z", "z", "Move a table that is wider than the screen", ("Wide tables",))
SORT = Key("o", "o", "Put the rows in another order", ("Sort",))
GROUP = Key("g", "g", "Group the rows in another way", ("Group",))
ADD = Key("plus", "+", "Add one more", ("Add", "Add rounds", "New plan"))
REMOVE = Key("minus,delete", "-", "Take out the selected one", ("Remove", "Skip"))
YES = Key("y", "y", "Agree to a question. Any other key declines", ("Yes",))

QUICK = Key("v", "v", "Start a quick comparison", ("Vary",))
EDIT = Key("e", "e", "Compose a plan from the selected one", ("Edit",))
SAVE = Key("ctrl+s", "Ctrl+S", "Save the plan", ("Save",))
RUN = Key("ctrl+r", "Ctrl+R", "Save the plan and start it", ("Run",))
IN_FULL = Key("f2", "F2", "See the plan in full", ("Details", "TOML", "Plan"))
PICK_MACHINE = Key("f3", "F3", "Fill in a saved machine", ("Machines",))
PICK_WORKLOAD = Key("f4", "F4", "Fill in a workload", ("Workloads",))
BILL = Key("b", "b", "The bill: what each mitigation costs", ("Bill",))
REMOTE_BILL = Key("B", "B", "The bill, for another host", ("Remote bill",))
REPLAY = Key("R", "R", "Replay a footprint of your own service", ("Replay",))

PAUSE = Key("p", "p", "Pause, or resume", ("Pause", "Resume"))
RESUME_REST = Key("P", "P", "Resume some hosts while others still measure", ("Resume",))
STOP = Key("s", "s", "Stop, after a question", ("Stop",))
STEER = Key("m", "m", "A menu of the ways to steer a run", ("Steer",))
FOCUS = Key("f", "f", "Spend the next rounds on the selected workload", ("Focus",))
QUEUE = Key("n", "n", "Queue another plan", ("Queue",))

ARMS = Key("a", "a", "All about the arms", ("Arms",))
WARNINGS = Key("w", "w", "All warnings, labels and actions", ("Warnings",))
RESULTS = Key("r", "r", "Read the results", ("Results",))
EXPORT = Key("x", "x", "Export a report", ("Export",))
FLEET = Key("F", "F", "Give your fleet, for an answer in hosts and cost", ("Fleet",))
WHY = Key("W", "W", "Where the CPU time went", ("Why",))
SIDE_BY_SIDE = Key("c", "c", "See the marked runs side by side", ("Side by side",))
HISTORY = Key("H", "H", "Each comparison over the runs of a host", ("History",))

DOCTOR = Key("d", "d", "What doctor finds, and what to fix", ("Doctor",))
IMAGES = Key("i", "i", "Build a guest image ahead of the run that needs it", ("Images",))
MACHINES = Key("M", "M", "Other machines to measure on", ("Machines",))
CLEAN = Key("C", "C", "Remove what killed runs have left, after a question", ("Clean",))
APPLIANCE = Key("A", "A", "The appliance: address, scratch disk, shell and power", ("Appliance",))
SHELL = Key("exclamation_mark", "!", "Open a root shell; `exit` comes back", ("Shell",))
POWER_OFF = Key("O", "O", "Power the host off", ("Power off",))

TABLE = [each for each in list(globals().values()) if isinstance(each, Key)]
BY_NAME = {name: key for key in TABLE for name in key.names.split(",")}


def ways_out(back_to: str, back: str = "dismiss") -> list[Binding]:
    """The last keys of a screen that another has opened."""
    return [
        BACK.bind(back, f"Back to {back_to}", "Back"),
        HOME.bind("app.home", show=False),
        QUIT.bind("app.quit", show=False),
        HELP.bind("help"),
    ]


def describe_keys(bindings: Iterable[BindingType]) -> dict[str, str]:
    """For a screen's help, which so names the keys that it really has."""
    described = {UP_DOWN.shown: f"{UP_DOWN.meaning}."}
    for binding in Binding.make_bindings(bindings):
        shown, text = BY_NAME[binding.key].shown, f"{binding.tooltip}."
        if binding.tooltip and text not in described.get(shown, ""):
            described[shown] = f"{described.get(shown, '')} {text}".strip()
    return described
