"""Shows a build as it goes. Closing this leaves it going."""

from textual.app import ComposeResult
from textual.content import Content
from textual.screen import ModalScreen, Screen
from textual.widget import Widget

from twinbench_tui import keys, styles
from twinbench_tui.content import apart, block, line
from twinbench_tui.dialogs.confirm import confirm
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.starting.builds import BUILDS, Build
from twinbench_tui.widgets.drawing import Drawing
from twinbench_tui.widgets.footer import footer


def watch_build(screen: Screen[None], build: Build) -> None:
    """Goes on with it, if it is ready before the dialog is closed."""

    def ready(_: bool) -> None:
        assert build.go_on
        BUILDS.remove(build)
        build.go_on()

    open_dialog(screen, Building(build), ready)


def ask_to_stop(widget: Widget, build: Build) -> None:
    consequence = "What has been built so far is thrown away."
    confirm(widget, "Stop this build?", consequence, build.builder.cancel)


class Building(ModalScreen[bool]):
    BINDINGS = [
        keys.STOP.bind("stop"),
        keys.BACK.bind("dismiss", label="Leave it going"),
        keys.BACK.bind("forget", label="Close"),
    ]

    def __init__(self, build: Build) -> None:
        super().__init__()
        self._build, self._body = build, Drawing(self._draw, classes="dialog")
        self._was_under_way = build.under_way

    def compose(self) -> ComposeResult:
        self._body.set_title(line(self._build.title))
        yield from (self._body, footer())

    def on_mount(self) -> None:
        self._build.watched = True
        self.set_interval(0.25, self._tick)

    def on_unmount(self) -> None:
        self._build.watched = False

    def _tick(self) -> None:
        build = self._build
        if (build.go_on or build not in BUILDS) and self.is_active:  # not from under a question
            self.dismiss(True if build.go_on else None)
            return
        self._body.redraw()
        if self._was_under_way != build.under_way:
            self._was_under_way = build.under_way
            self.refresh_bindings()

    def _draw(self, width: int) -> list[Content]:
        build = self._build
        if error := build.failure:
            cause = block(f"✗ {error.message}", styles.BAD).wrap(width)
            cause = cause if len(cause) <= 14 else [*cause[:4], Content("…"), *cause[-9:]]
            return [*cause, *block(error.hint or "", styles.STRONG).wrap(width)]
        lines = [apart(line(build.step, styles.STRONG), line(build.clock), width)]
        if (share := build.latest.share) and not build.builder.cancelled:
            filled = round(width * share)
            lines.append(Content.assemble(("━" * filled, styles.ACTIVE), "─" * (width - filled)))
        return lines + [line(text, styles.MUTED) for text in build.output.copy()]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        failed = self._build.failure is not None
        return {"stop": self._build.under_way, "dismiss": not failed}.get(action, failed)

    def action_stop(self) -> None:
        ask_to_stop(self, self._build)

    def action_forget(self) -> None:
        BUILDS.remove(self._build)
        self.dismiss()
