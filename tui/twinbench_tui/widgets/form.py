"""Fields with a label, and below each its help or what is wrong with it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import Input, Static

from twinbench_tui import keys, styles
from twinbench_tui.content import block, line

_WIDEST_LABEL = 26


@dataclass(frozen=True)
class Field:
    """It holds no value, so several can show sides of the same one."""

    key: str
    label: str
    read: Callable[[], str]
    write: Callable[[str], object]
    help: str = ""
    blank: str = ""  # what an empty value means
    choices: Sequence[str] = ()  # none for free text
    remark: str = ""  # always beside a choice


def entry(
    values: dict[str, str], key: str, help: str = "", blank: str = "", choices: Sequence[str] = ()
) -> Field:
    """A field for one of `values`, labelled by its key."""
    return Field(
        key, key, lambda: values[key], lambda text: values.update({key: text}), help, blank, choices
    )


class Edited(Message):
    """A field has been written to."""


class TextField(Input):
    """Leaves Enter to its screen, and never blinks, which would cost CPU time."""

    def __init__(self, text: str = "", blank: str = "") -> None:
        super().__init__(text, placeholder=line(blank).plain, compact=True)
        self.cursor_blink = False

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "submit"


class _Choice(Static, can_focus=True):
    BINDINGS = [
        Binding("right", "turn(1)", "Change", key_display="←→"),
        keys.SWITCH.bind("turn(1)", label="Switch", show=False),
        Binding("left", "turn(-1)", show=False),
    ]

    def __init__(self, field: Field) -> None:
        super().__init__()
        self._field = field

    def render(self) -> Content:
        field, value = self._field, self._field.read()
        shown = line(value or field.blank, styles.STRONG if value else styles.MUTED)
        shown = shown.stylize(styles.BADGE) if self.has_focus else shown
        return Content.assemble("< ", shown, " >  ", line(field.remark, styles.MUTED))

    def action_turn(self, step: int) -> None:
        choices, value = list(self._field.choices), self._field.read()
        index = choices.index(value) + step if value in choices else 0
        self._field.write(choices[index % len(choices)])
        self.post_message(Edited())

    def on_click(self) -> None:
        self.action_turn(1)


class _Row(Container):
    def __init__(self, field: Field, label_width: int) -> None:
        super().__init__(classes="field")
        self.styles.grid_columns = f"{label_width + 3} 1fr"
        self.field, self.problem = field, ""
        self._label, self._note = Static(classes="label"), Static(classes="note")
        self._text = line(field.read()).plain if not field.read().isprintable() else field.read()
        self.editor: _Choice | Input = _Choice(field)
        if not field.choices:
            self.editor = TextField(self._text, field.blank)

    def compose(self) -> ComposeResult:
        yield from (self._label, self.editor, self._note)

    def on_mount(self) -> None:
        self.draw()

    @on(events.DescendantFocus)
    @on(events.DescendantBlur)
    def draw(self) -> None:
        focused, field = self.editor.has_focus, self.field
        sign = "> " if focused else "✗ " if self.problem else "  "
        style = styles.BAD if self.problem else styles.STRONG if focused else ""
        self._label.update(Content.styled(sign, style) + line(field.label, style))
        if self.problem:
            self._note.update(block(f"✗ {self.problem}", styles.BAD))
        else:
            self._note.update(line(field.help, styles.MUTED))
        self._note.display = bool(self.problem or (focused and field.help))
        if focused:
            self.call_after_refresh(self.scroll_visible, animate=False)

    def follow(self) -> None:
        """Another field may have changed this one's value."""
        if isinstance(self.editor, _Choice):
            self.editor.refresh()
        elif not self.editor.has_focus and (text := self.field.read()).isprintable():
            self.editor.value = self._text = text

    @on(Input.Changed)
    def _write(self, message: Input.Changed) -> None:
        message.stop()
        if message.value != self._text:
            self._text = message.value
            self.field.write(message.value)
            self.post_message(Edited())


class Form(VerticalScroll, can_focus=False, inherit_bindings=False):
    """A string among the fields is a heading."""

    BINDINGS = [
        Binding("down", "step(1)", "Field", key_display="↑↓"),
        Binding("up", "step(-1)", show=False),
        Binding("pagedown", "step(8)", show=False),
        Binding("pageup", "step(-8)", show=False),
    ]

    def __init__(self, parts: Sequence[Field | str], classes: str | None = None) -> None:
        super().__init__(classes=classes)
        labels = [len(part.label) for part in parts if isinstance(part, Field)]
        width = min(max(labels, default=0), _WIDEST_LABEL)
        self._parts = [
            _Row(part, width) if isinstance(part, Field) else Static(line(part), classes="title")
            for part in parts
        ]
        self._rows = [part for part in self._parts if isinstance(part, _Row)]

    def compose(self) -> ComposeResult:
        yield from self._parts

    @property
    def current(self) -> str | None:
        """The key of the field that has the focus."""
        return next(
            (row.field.key for row in self._rows if row.editor is self.screen.focused), None
        )

    def fill(self, key: str, text: str) -> None:
        """As if it had been typed there."""
        for row in self._rows:
            if row.field.key == key and isinstance(row.editor, Input):
                row.editor.value = text
                row.editor.focus()

    def has_field(self, key: str) -> bool:
        return any(row.field.key == key for row in self._rows)

    def enter(self, key: str | None = None) -> None:
        """Focus that field, or else the first."""
        rows = [row for row in self._rows if row.field.key == key] or self._rows
        if rows:
            rows[0].editor.focus()

    def show_problems(self, problems: Mapping[str, str]) -> None:
        for row in self._rows:
            if row.problem != (problem := problems.get(row.field.key, "")):
                row.problem = problem
                row.draw()

    def action_step(self, steps: int) -> None:
        at = next((index for index, row in enumerate(self._rows) if row.editor.has_focus), 0)
        self._rows[max(min(at + steps, len(self._rows) - 1), 0)].editor.focus()

    def on_edited(self) -> None:
        for row in self._rows:
            row.follow()
