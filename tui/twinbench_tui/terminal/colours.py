"""Colours that can be read on the Linux console, whatever a theme or a widget asks for.

The console has no dim, italic or underlined text, and shows these as dark grey, green and cyan.
Bold only brightens the letters, so it turns black ones dark grey. Backgrounds are never bright.
"""

from functools import lru_cache

from rich.color import Color, ColorSystem
from rich.segment import Segment
from rich.style import Style
from textual.color import Color as Background
from textual.filter import LineFilter

_BLACK, _RED, _GREEN, _BROWN, _BLUE, _MAGENTA, _CYAN, _GREY = range(8)
_LIGHT = (_GREEN, _CYAN, _GREY)  # as backgrounds
_TOO_DARK = (_RED, _BROWN, _MAGENTA)  # on black, unless they are bright
_INSTEAD = {_BLACK: _GREY, _BLUE: _CYAN}  # too dark even then
_PLAIN = Style(dim=False, italic=False, underline=False, underline2=False, blink=False)


class ConsoleColours(LineFilter):
    def apply(self, segments: list[Segment], background: Background) -> list[Segment]:
        return [
            Segment(text, _make_legible(style) if style else style, control)
            for text, style, control in segments
        ]


@lru_cache(1024)
def _make_legible(style: Style) -> Style:
    if all(each is None or each.is_default for each in (style.color, style.bgcolor)):
        # Gains no colour, for NO_COLOR's sake.
        return style + _PLAIN + Style(bold=bool(style.bold and not style.reverse))
    letters, ground = _number(style.color, _GREY), _number(style.bgcolor, _BLACK)
    if style.reverse:
        letters, ground = ground, letters
    hue, ground = letters % 8, ground % 8
    if ground == _BLACK:
        hue, bright = _INSTEAD.get(hue, hue), bool(style.bold) or letters > 8 or hue in _TOO_DARK
    else:
        hue, bright = (_BLACK, False) if ground in _LIGHT else (_GREY, True)
    color, bgcolor = Color.from_ansi(hue), Color.from_ansi(ground)
    return style + _PLAIN + Style(color=color, bgcolor=bgcolor, bold=bright, reverse=False)


def _number(colour: Color | None, default: int) -> int:
    """Of the sixteen, where the bright ones follow the eight others."""
    number = colour.downgrade(ColorSystem.STANDARD).number if colour else None
    return default if number is None else number
