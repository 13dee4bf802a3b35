"""The builds that this viewer has started. The list is there only while it has any."""

from textual.content import Content

from twinbench_tui import styles
from twinbench_tui.content import GAP, line, titled
from twinbench_tui.starting.builds import BUILDS, Build
from twinbench_tui.tasks import in_words
from twinbench_tui.widgets.menu import Menu, Option

POLL_SECONDS = 1.0


class Builds(Menu):
    def __init__(self) -> None:
        super().__init__(classes="panel")
        self.display = False

    def on_mount(self) -> None:
        self.set_title(titled("Builds"))
        self.set_interval(POLL_SECONDS, lambda: self.look() if self.screen.is_current else None)

    @property
    def chosen(self) -> Build | None:
        return next((each for each in BUILDS if str(id(each)) == self.selected), None)

    def look(self) -> None:
        if BUILDS or self.display:
            if self.has_focus and not BUILDS:
                self.screen.focus_next()
            self.display = bool(BUILDS)
            self.offer(list(map(_offer, BUILDS)))
            self.post_message(self.Moved())

    def describe(self) -> Content:
        if (build := self.chosen) is None:
            return Content()
        if build.failure:
            return line(f"✗ {in_words(build.failure)}", styles.BAD)
        return line(build.step if build.under_way else "Press Enter to go on.")


def _offer(build: Build) -> Option:
    key, name = str(id(build)), line(build.title, styles.STRONG)
    if build.failure:
        return Option(key, name, line("failed", styles.BAD))
    if build.go_on:
        return Option(key, name, line("ready", styles.GOOD))
    share = f"{build.latest.share:.0%}  " if build.latest.share else ""
    step = line(build.step.removeprefix(f"{build.title}, "))
    return Option(key, name + GAP + step, Content.styled(share + build.clock, styles.ACTIVE))
