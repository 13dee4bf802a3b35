"""What every full screen has in common."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from textual.binding import ActiveBinding, Binding
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer

from twinbench_tui import keys, styles
from twinbench_tui.content import GAP, line
from twinbench_tui.dialogs.page import Item, TextPage
from twinbench_tui.widgets.drawing import Drawing

Help = Mapping[str, Mapping[str, str]]  # headings, each with terms and their meanings

_TIGHT = 100  # columns, below which the footer has less room between its keys
_ALWAYS_SHOWN = (keys.BACK, keys.QUIT, keys.HELP)
EVERYWHERE = {
    keys.QUIT_ANYWHERE.shown: f"{keys.QUIT_ANYWHERE.meaning}.",
    "t, Ctrl+P": "Light or dark; the command palette, which lists every key.",
}


class FullScreen(Screen[None]):
    lesser: frozenset[str] = frozenset()  # actions that a narrow footer is first to leave out
    help: Help = {}  # all but the keys

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        """With no more of them shown than the footer has room for."""
        found, gap = super().active_bindings, 2 if self.size.width < _TIGHT else 3
        shown: dict[str, Binding] = {}
        for each in found.values():
            if each.binding.show:
                shown.setdefault(each.binding.action, each.binding)

        def rank(binding: Binding) -> tuple[bool, bool]:
            return keys.BY_NAME.get(binding.key) not in _ALWAYS_SHOWN, binding.action in self.lesser

        room, left_out = self.size.width + 1, set()
        for binding in sorted(shown.values(), key=rank):
            room -= len(self.app.get_key_display(binding) + binding.description) + gap
            if room < 0:
                left_out.add(binding.action)
        return {
            key: each._replace(binding=replace(each.binding, show=False))
            if each.binding.action in left_out
            else each
            for key, each in sorted(found.items(), key=lambda item: _place_in_footer(item[0]))
        }

    def on_resize(self) -> None:
        for footer in self.query(Footer):
            footer.compact = self.size.width < _TIGHT
        self.refresh_bindings()

    def redraw(self) -> None:
        for drawing in self.query(Drawing):
            drawing.redraw()

    def push_if_active(self, screen: Screen[None]) -> None:
        """For what took a while to read: the operator may have gone elsewhere by now."""
        if self.is_active:
            self.app.push_screen(screen)

    def describe(self) -> Help:
        return {"Keys": keys.describe_keys(self.BINDINGS) | EVERYWHERE, **self.help}

    def action_help(self) -> None:
        self.app.push_screen(TextPage("Help", explain(self.describe())))


def _place_in_footer(name: str) -> int:
    """The ways out come last. Textual would put Tab first."""
    key = keys.BY_NAME.get(name)
    return 2 if key in _ALWAYS_SHOWN else int(key == keys.NEXT_PART)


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
