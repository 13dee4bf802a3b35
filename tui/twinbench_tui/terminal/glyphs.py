"""Stand-ins for the glyphs that the Linux console's fonts lack."""

from collections.abc import Mapping

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter
from textual.scrollbar import ScrollBarRender

# Beyond ASCII, these are in both the kernel's own font and console-setup's Latin ones.
_DRAWABLE = "°±²µ·«»ÄÅÆÇÉÑÖÜßàáâäåæçèéêëìíîïñòóôöùúûüÿ─│┌┐└┘├┤┬┴┼═║╪╬█░▒■"
_STAND_INS = {
    glyph: stand_in
    for glyphs, stand_ins in [
        ("╭╮╰╯", "┌┐└┘"),
        ("━┊┿╋●○◀▶", "═:╪╬■o<>"),
        ("▁▂▃▄▅▆▇", "_.-=+*#"),
        ("▏▎▍▌▋▊▉▕▐▔▀", "│││││││││──"),
        ("…✓✗≠Δ↑↓←→🔎", "»+x*d^v<>>"),
    ]
    for glyph, stand_in in zip(glyphs, stand_ins, strict=True)
}


def is_linux_console(environment: Mapping[str, str]) -> bool:
    return environment.get("TERM", "").startswith("linux")


class ConsoleGlyphs(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            Segment(text if text.isascii() else "".join(map(_drawable, text)), style, control)
            for text, style, control in segments
        ]


class WholeCellBar(ScrollBarRender):
    """The stand-ins for parts of a cell would look like marks on the lines beside it."""

    VERTICAL_BARS = [" "]


def _drawable(glyph: str) -> str:
    """Of the same width, so that columns stay in line."""
    if glyph.isascii() or glyph in _DRAWABLE:
        return glyph
    width = cell_len(glyph)
    return _STAND_INS.get(glyph, "?" * width).ljust(width)
