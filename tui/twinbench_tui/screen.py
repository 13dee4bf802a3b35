"""What every full screen has in common."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from textual.binding import ActiveBinding
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer

from twinbench_tui import styles
from twinbench_tui.content import GAP, line
from twinbench_tui.dialogs.page import Item, TextPage
from twinbench_tui.widgets.drawing import Drawing

Help = Mapping[str, Mapping[str, str]]  # headings, each with terms and their meanings

_ROOMY = 180  # columns, from which the footer has room for every key
_TIGHT = 100
EVERYWHERE = {
    "Ctrl+C": "Leave twinbench from anywhere. Runs go on.",
    "t, Ctrl+P": "Light or dark; the command palette, which lists every key.",
}


class FullScreen(Screen[None]):
    lesser: frozenset[str] = frozenset()  # actions that a narrow footer leaves to the help
    help: Help = {}

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        found = super().active_bindings
        if self.size.width >= _ROOMY:
            return found
        return {
            key: each._replace(binding=replace(each.binding, show=False))
            if each.binding.action in self.lesser
            else each
            for key, each in found.items()
        }

    def on_resize(self) -> None:
        for keys in self.query(Footer):
            keys.compact = self.size.width < _TIGHT
        self.refresh_bindings()

    def redraw(self) -> None:
        for drawing in self.query(Drawing):
            drawing.redraw()

    def push_if_active(self, screen: Screen[None]) -> None:
        """For what took a while to read: the operator may have gone elsewhere by now."""
        if self.is_active:
            self.app.push_screen(screen)

    def action_help(self) -> None:
        self.app.push_screen(TextPage("Help", explain(self.help)))


def heading(title: str) -> Content:
    name = Content.styled("twinbench", f"{styles.STRONG} {styles.ACTIVE}")
    return name + GAP + line(title, styles.STRONG)


def explain(sections: Help) -> Iterable[Item]:
    for index, (title, terms) in enumerate(sections.items()):
        if index:
            yield Content()
        yield Content.styled(title, styles.STRONG)
        for term, meaning in terms.items():
            yield Content.styled(term, styles.VERDICTS.get(term, styles.ACTIVE)), Content(meaning)
