"""A draft's outline, and beside it the fields of the selected part."""

from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.containers import Container, Horizontal
from textual.content import Content

from twinbench_tui.compose.arm_fields import arm_fields
from twinbench_tui.compose.checking import Review, locate
from twinbench_tui.compose.choices import HostChoices
from twinbench_tui.compose.draft import Draft, DraftPart, Table
from twinbench_tui.compose.fields import plan_fields, stop_fields, workload_fields
from twinbench_tui.compose.outline import ADD_ARM, identify, outline
from twinbench_tui.content import block, line, titled
from twinbench_tui.widgets.drawing import Pager
from twinbench_tui.widgets.form import Field, Form
from twinbench_tui.widgets.menu import Menu

_ROOM_FOR_TOML = 160  # columns


class Editor(Horizontal):
    def __init__(self, draft: Draft, choices: HostChoices) -> None:
        super().__init__()
        self._draft, self._choices = draft, choices
        self.menu, self._holder = Menu(classes="panel"), Container(id="fields", classes="panel")
        self._toml = Pager(
            lambda width: block(draft.text()).wrap(width), id="toml", classes="panel"
        )
        self._toml.can_focus = False
        self._form, self._shown = Form([]), ""
        self._review: Review | None = None
        self.clash: str | None = None  # a name that was typed, and that the draft cannot hold

    @property
    def part(self) -> DraftPart | None:
        parts = self._draft.parts()
        return next((each for each in parts if identify(each) == self.menu.selected), None)

    def compose(self) -> ComposeResult:
        yield from (self.menu, self._holder, self._toml)

    def on_mount(self) -> None:
        self.menu.set_title(titled("Outline"))
        self._toml.set_title(titled("As it will be saved", "F2 shows all"))
        self.show_review(None)

    def on_resize(self) -> None:
        self._toml.display = self.size.width >= _ROOM_FOR_TOML

    def show_review(self, review: Review | None, select: Table | None = None) -> None:
        self._review, parts = review, self._draft.parts()
        at_fault, key = locate(review.key, parts) if review and review.key else (None, "")
        self.menu.offer(outline(parts, at_fault), None if select is None else str(id(select)))
        problems = {"name": self.clash} if self.clash else {}
        if review and at_fault and identify(at_fault) == self._shown:
            problems[key if self._form.has_field(key) else key.partition(".")[0]] = review.text
        self._form.show_problems(problems)
        if self._toml.display:
            self._toml.redraw()
        self._holder.border_title = _title(self.part)

    async def open(self, table: Table | None = None, key: str | None = None) -> None:
        """Go into the fields of that part, or of the selected one."""
        self.show_review(self._review, table)
        await self.follow_cursor()
        self._form.enter(key)

    @on(Menu.Moved)
    async def follow_cursor(self) -> None:
        if self._shown != self.menu.selected:
            self._shown, self.clash = self.menu.selected or "", None
            old, self._form = self._form, Form(self._fields())
            async with self._holder.batch():
                if old.is_attached:
                    await old.remove()
                await self._holder.mount(self._form)
            self.show_review(self._review)

    def _fields(self) -> list[Field | str]:
        part = self.part
        if part is None:
            what = "another arm" if self.menu.selected == ADD_ARM else "one of the workloads"
            return [f"Press Enter to add {what}."]
        table = part.table
        if part.kind == "arm":
            return arm_fields(part, self._choices, partial(self._rename, table))
        if part.kind == "workload":
            own = "run" in table or "path" in table
            return workload_fields(table, None if own else self._choices.workloads.get(part.label))
        return plan_fields(self._draft) if part.kind == "plan" else stop_fields(table)

    def _rename(self, table: Table, name: str) -> None:
        self.clash = self._draft.rename(table, name)


def _title(part: DraftPart | None) -> Content:
    if part and part.kind in ("arm", "workload"):
        return titled(part.kind.capitalize(), line(part.label))
    return titled(part.label) if part else Content()
