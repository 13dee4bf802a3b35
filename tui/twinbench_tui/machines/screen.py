"""The saved machines, and below them what doctor finds on the selected one."""

from functools import partial
from pathlib import Path

from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.timer import Timer

from twinbench.errors import TwinbenchError
from twinbench.model.check import Check
from twinbench.service.saved_machines import forget_machine, list_machines, save_machine
from twinbench_tui import keys, styles
from twinbench_tui.bill.starting import offer_bill
from twinbench_tui.content import block, line, titled
from twinbench_tui.dialogs.ask import Ask
from twinbench_tui.dialogs.confirm import confirm
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.machines.cleaning import offer_clean
from twinbench_tui.machines.visits import Visit, draw_state, draw_visit, visit
from twinbench_tui.screen import FullScreen, heading
from twinbench_tui.starting.choosing import offer_plans
from twinbench_tui.starting.start import Started
from twinbench_tui.tasks import in_background
from twinbench_tui.widgets.drawing import Drawing, Pager
from twinbench_tui.widgets.footer import footer
from twinbench_tui.widgets.form import entry
from twinbench_tui.widgets.menu import Menu, Option

REST_SECONDS = 0.4  # of the cursor on a machine, so that those it only passes are left alone
_OF_SELECTED = ("start", "bill", "doctor", "clean", "forget")
_ADDRESSES = {
    "[USER@]HOST[:PORT]": "That machine itself, as is ssh://HOST.",
    "ssh://HOST?keyfile=FILE": "The same, with that SSH key.",
    "qemu+ssh://HOST/system": "Guests of the libvirt there.",
}
_NEEDS = "It needs Python 3.8, and a login by SSH key as root or with sudo."
_HELP = {
    "Addresses": _ADDRESSES,
    "Good to know": {
        "reboots": "Each start that needs them asks, and names the machines.",
        "in use": "Doctor stays away from a machine that a live run uses.",
    },
}


class AddMachine(Ask[str]):
    """Ends with the address as it was saved."""

    def __init__(self) -> None:
        self._values = {"address": ""}
        forms = "\n".join(f"{form:<26}{meaning}" for form, meaning in _ADDRESSES.items())
        field = entry(self._values, "address", blank="such as root@rack1")
        super().__init__("Add a machine", block(forms), [field])

    def accept(self) -> None:
        work = partial(save_machine, self._values["address"])
        in_background(self, work, self._saved, partial(self.refuse, "address"))

    def _saved(self, uri: str) -> None:
        if self.is_active:
            self.dismiss(uri)


class MachinesScreen(FullScreen):
    help = _HELP
    AUTO_FOCUS = "Menu"
    BINDINGS = [
        keys.OPEN.bind("start", "Choose a plan to start on the selected machine", "Start"),
        keys.BILL.bind("bill", "What each mitigation costs a workload there"),
        keys.ADD.bind("add", "Add a machine"),
        keys.REMOVE.bind("forget", "Take it off the list, which changes nothing on it"),
        keys.DOCTOR.bind("doctor", "Have doctor look again"),
        keys.CLEAN.bind("clean"),
        keys.NEXT_PART.bind(
            "app.focus_next", "Go to the findings, to scroll them", "Findings", show=False
        ),
        *keys.ways_out("Home"),
    ]

    def __init__(self, started: Started) -> None:
        super().__init__()
        self._started = started
        self._saved: list[str] | None = None
        self._visits: dict[str, Visit] = {}
        self._timer: Timer | None = None
        self._menu, self._findings = Menu(classes="panel"), Pager(self._draw, classes="panel")

    def compose(self) -> ComposeResult:
        yield Drawing(lambda _: [heading("Machines")], classes="bar")
        yield from (self._menu, self._findings, footer())

    def on_mount(self) -> None:
        self._show()
        self._read()

    @property
    def _selected(self) -> str:
        return self._menu.selected or ""

    def _read(self, select: str | None = None) -> None:
        def listed(saved: list[str]) -> None:
            self._saved = saved
            self._visits = {uri: found for uri, found in self._visits.items() if uri in saved}
            self._show(select)
            self._follow_cursor()
            self.refresh_bindings()

        in_background(self, list_machines, listed)

    def _show(self, select: str | None = None) -> None:
        states = {uri: draw_state(found) for uri, found in self._visits.items()}
        options = [Option(uri, line(uri), states.get(uri, Content())) for uri in self._saved or ()]
        none = "Reading…" if self._saved is None else "None yet. Press + to add one."
        self._menu.offer(options or [Option(None, line(none, styles.MUTED))], select)
        self._menu.set_title(titled("Saved", str(len(options) or "")))
        self._findings.set_title(titled("What doctor finds", line(self._selected)))
        self._findings.redraw()

    def _draw(self, width: int) -> list[Content]:
        if self._selected:
            return draw_visit(self._visits.get(self._selected, Visit()), width)
        return line(f"Any Linux machine can be measured. {_NEEDS}", styles.MUTED).wrap(width)

    @on(Menu.Moved)
    def _follow_cursor(self) -> None:
        self._show()
        self._findings.scroll_home(animate=False)
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(REST_SECONDS, self._visit_if_due)

    def _visit_if_due(self) -> None:
        found = self._visits.get(self._selected)
        if self._selected and (found is None or found.put_off_for):
            self._visit(self._selected)

    def _visit(self, uri: str, even_if_busy: bool = False) -> None:
        """Not in turn with other questions to hosts: a silent machine would hold them all up."""

        def done(found: Visit) -> None:
            self._visits[uri] = found
            self._show()

        def failed(error: TwinbenchError) -> None:
            done(Visit([Check("problem", "doctor", error.message, error.hint or "")]))

        done(Visit())
        in_background(self, partial(visit, uri, even_if_busy), done, failed, whole_host=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in _OF_SELECTED or bool(self._selected)

    def action_add(self) -> None:
        open_dialog(self, AddMachine(), self._read)

    def action_forget(self) -> None:
        uri = self._selected

        def forget() -> None:
            in_background(self, partial(forget_machine, uri), lambda _: self._read())

        consequence = f"{uri} leaves this list. Its runs stay, and nothing on it changes."
        confirm(self, "Forget this machine?", consequence, forget)

    def action_doctor(self) -> None:
        """Only once the screen has said that a run is using it does this go there all the same."""
        found = self._visits.get(self._selected)
        if found != Visit():
            self._visit(self._selected, even_if_busy=bool(found and found.put_off_for))

    def action_clean(self) -> None:
        offer_clean(self, self._selected)

    def action_start(self) -> None:
        offer_plans(self, f"Start which plan on {self._selected}?", self._selected, self._leave)

    def action_bill(self) -> None:
        offer_bill(self, self._leave, self._selected)

    def _leave(self, run_file: Path) -> None:
        if self.is_active:  # a bill may have been left to get ready, and taken up from Home
            self.dismiss()
        self._started(run_file)
