"""Which colours suit this terminal."""

from collections.abc import Mapping
from dataclasses import replace

from textual.theme import BUILTIN_THEMES, Theme

from twinbench_tui.terminal.glyphs import is_linux_console

_LIGHT_BACKGROUNDS = ("7", "15")

# Textual's has blue text, which is hard to read on a console's black, and a green accent, which
# here would mean better.
ANSI_DARK = replace(
    BUILTIN_THEMES["ansi-dark"],
    primary="ansi_cyan",
    accent="ansi_yellow",
    variables=BUILTIN_THEMES["ansi-dark"].variables | {"scrollbar": "ansi_cyan"},
)


def choose_theme(environment: Mapping[str, str]) -> str:
    """Only the ANSI themes drop all colour for NO_COLOR, and fit the console's sixteen."""
    light = environment.get("COLORFGBG", "").rpartition(";")[2] in _LIGHT_BACKGROUNDS
    if "NO_COLOR" in environment or is_linux_console(environment):
        return _name(ansi=True, light=light)
    chosen = environment.get("TEXTUAL_THEME", "")
    return chosen if chosen in BUILTIN_THEMES else _name(ansi=False, light=light)


def opposite_theme(theme: Theme) -> str:
    return _name(ansi=theme.ansi, light=theme.dark)


def _name(*, ansi: bool, light: bool) -> str:
    return f"{'ansi' if ansi else 'textual'}-{'light' if light else 'dark'}"
