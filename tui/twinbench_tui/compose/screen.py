"""Composing: checks the draft as it changes, saves it and starts it."""

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.timer import Timer

from twinbench import paths
from twinbench.service.plans import named_plans, open_plan
from twinbench_tui import keys, styles
from twinbench_tui.compose.checking import Review, locate, plan_path, review
from twinbench_tui.compose.choices import HostChoices, read_choices
from twinbench_tui.compose.draft import Draft
from twinbench_tui.compose.editor import Editor
from twinbench_tui.compose.outline import ADD_ARM, ADD_WORKLOAD, HELP, OWN_COMMAND, workload_options
from twinbench_tui.content import apart, block, line
from twinbench_tui.dialogs.confirm import confirm
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.dialogs.page import TextPage
from twinbench_tui.dialogs.picker import Picker
from twinbench_tui.dialogs.saving import save_file
from twinbench_tui.screen import FullScreen, heading
from twinbench_tui.starting.start import Start, Started
from twinbench_tui.tasks import ask_host, tell
from twinbench_tui.widgets.drawing import Drawing
from twinbench_tui.widgets.footer import footer

QUIET_SECONDS = 0.4  # after a key, before the draft is checked
_IN_OUTLINE = ("edit", "add", "delete", "back")
_IN_FIELDS = ("to_outline",)


def open_composer(screen: FullScreen, source: Path | None, started: Started) -> None:
    """A shipped plan is copied under a new name, so that it stays in the list."""

    def read() -> tuple[Draft, HostChoices]:
        stem, taken = f"my-{source.stem if source else 'plan'}", named_plans()
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        name = next(name for name in names if name not in taken)
        if source is None:
            return Draft(name), read_choices()
        shipped = source.parent == paths.SHIPPED_PLANS
        return Draft(name if shipped else source.stem, open_plan(str(source)).text), read_choices()

    ask_host(screen, read, lambda found: screen.push_if_active(ComposeScreen(*found, started)))


class ComposeScreen(FullScreen):
    help = HELP
    AUTO_FOCUS = "Menu"
    lesser = frozenset({"view"})
    BINDINGS = [
        Binding("enter,right", "edit", "Edit", tooltip="Go into the selected part's fields"),
        Binding("enter,escape", "to_outline", "Done", tooltip="From a field: back to the outline"),
        keys.ADD.bind("add", "Add an arm; among the workloads, add a workload"),
        keys.REMOVE.bind("delete", "Remove the selected arm or workload"),
        keys.IN_FULL.bind("view", "See the TOML that would be saved", "TOML"),
        keys.SAVE.bind("save"),
        keys.RUN.bind("run"),
        keys.BACK.bind(
            "back", "From the outline: back, with a question if changes are not saved", "Back"
        ),
        keys.HELP.bind("help"),
    ]

    def __init__(self, draft: Draft, choices: HostChoices, started: Started) -> None:
        super().__init__()
        self._draft, self._choices, self._started = draft, choices, started
        self._editor = Editor(draft, choices)
        self._kept = self._state()  # what leaving would not lose
        self._written: Path | None = None  # by this screen, which may then write it again
        self._review: Review | None = None
        self._timer: Timer | None = None
        self._title = Drawing(self._draw_title, classes="bar")
        self._status = Drawing(self._draw_status, id="status", classes="bar")

    def compose(self) -> ComposeResult:
        yield from (self._title, self._editor, self._status, footer())

    def on_mount(self) -> None:
        self._check()

    def on_edited(self) -> None:
        self._title.redraw()
        self._editor.show_review(self._review)
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(QUIET_SECONDS, self._check)

    def _state(self) -> tuple[str, str]:
        return self._draft.name, self._draft.text()

    def _check(self, then: Callable[[Review], object] | None = None) -> None:
        state = self._state()

        def reviewed(found: Review) -> None:
            if state == self._state():
                self._review = found
                self._editor.show_review(found)
                self._status.redraw()
                if then:
                    then(found)

        ask_host(self, partial(review, *state), reviewed)

    def _draw_title(self, width: int) -> list[Content]:
        state = "not saved" if self._state() != self._kept else "saved" if self._written else ""
        return [apart(heading(f"Compose {self._draft.name}"), line(state, styles.MUTED), width)]

    def _draw_status(self, width: int) -> list[Content]:
        found = self._review
        if found is None:
            return [line("Checking…", styles.MUTED)]
        if found.key is None:
            cautions = [line(f"! {text}", styles.CAUTION) for text in found.warnings]
            return [line(f"✓ {found.text}", styles.GOOD), *cautions]
        where = f"{found.key}: " if found.key else ""
        return line(f"✗ {where}{found.text}", styles.BAD).wrap(width)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        in_outline = self.focused is self._editor.menu
        return action not in (_IN_FIELDS if in_outline else _IN_OUTLINE)

    async def action_edit(self) -> None:
        if self._editor.menu.selected == ADD_ARM:
            await self.action_add_arm()
        elif self._editor.menu.selected == ADD_WORKLOAD:
            self.action_add_workload()
        else:
            await self._editor.open()

    def action_to_outline(self) -> None:
        self.set_focus(self._editor.menu)

    async def action_add(self) -> None:
        part = self._editor.part
        if part.kind == "workload" if part else self._editor.menu.selected == ADD_WORKLOAD:
            self.action_add_workload()
        else:
            await self.action_add_arm()

    async def action_add_arm(self) -> None:
        await self._editor.open(self._draft.add_arm(self._editor.part))
        self.on_edited()

    def action_add_workload(self) -> None:
        async def chosen(name: str) -> None:
            table = self._draft.add_workload("my-job" if name == OWN_COMMAND else name)
            table.update({"run": "true"} if name == OWN_COMMAND else {})
            await self._editor.open(table)
            self.on_edited()

        open_dialog(self, Picker("Add which workload?", workload_options(self._choices)), chosen)

    async def action_delete(self) -> None:
        if part := self._editor.part:
            if why_not := self._draft.remove(part):
                tell(self, why_not)
                return
            self._editor.menu.action_move(1)
            self.on_edited()

    def action_view(self) -> None:
        self.app.push_screen(TextPage(f"{self._draft.name}.toml", [block(self._draft.text())]))

    def action_save(self) -> None:
        self._save(lambda path: tell(self, f"Saved {path}"))

    def action_run(self) -> None:
        def started(run_file: Path) -> None:
            self.dismiss()
            self._started(run_file)

        self._save(lambda path: open_dialog(self, Start(path), started))

    def _save(self, then: Callable[[Path], object]) -> None:
        def reviewed(found: Review) -> None:
            state, path = self._state(), plan_path(self._draft.name)
            if not found.savable or self._editor.clash:
                self._go_to_fault(found)
                return

            def make_text() -> str:
                path.parent.mkdir(parents=True, exist_ok=True)
                return state[1]

            def saved() -> None:
                self._kept, self._written = state, path
                self._title.redraw()
                then(path)

            save_file(self, path, make_text, saved, replace=path == self._written)

        self.call_after_refresh(self._check, reviewed)  # once the last keys are in their field

    def _go_to_fault(self, found: Review) -> None:
        tell(self, "Not saved: correct what is marked with ✗ first.")
        part, key = locate(found.key or "", self._draft.parts())
        if part:
            self.call_later(self._editor.open, part.table, key)

    def action_back(self) -> None:
        if self._state() == self._kept:
            self.dismiss()
        else:
            consequence = "The changes to this plan would be lost."
            confirm(self, "Leave without saving?", consequence, self.dismiss)
