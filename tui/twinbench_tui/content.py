"""Text for the screen.

Textual reads a plain string as markup and passes escape codes on. So whatever comes from a plan, a
guest or a tool goes through `line` or `block`, and reaches a widget only as Content.
"""

from collections.abc import Iterable

from textual.content import Content

from twinbench.plan.units import format_duration
from twinbench.text import one_line, printable
from twinbench_tui import styles

GAP = Content("  ")


def line(text: str, style: str = "") -> Content:
    """On one line, whatever it holds."""
    return Content.styled(one_line(text), style)


def block(text: str, style: str = "") -> Content:
    return Content.styled("\n".join(printable(text).expandtabs().splitlines()), style)


def join(separator: Content, parts: Iterable[Content]) -> Content:
    """Content.join reports a width with one separator too many, which spoils padding."""
    return Content.assemble(*[each for part in parts for each in (separator, part)][1:])


def left(content: Content, width: int) -> Content:
    return content.truncate(max(width, 0), ellipsis=True, pad=True)


def right(content: Content, width: int) -> Content:
    content = content.truncate(max(width, 0), ellipsis=True)
    return content.pad_left(max(width - content.cell_length, 0))


def apart(start: Content, end: Content, width: int) -> Content:
    """One at each edge. If they don't fit, `start` gives way."""
    return left(start, width - end.cell_length - 1) + Content(" ") + end


def roughly(seconds: float) -> str:
    """Rounded up, since an estimate should not look exact."""
    step = 600 if seconds > 7200 else 60 if seconds > 120 else 10
    return format_duration((seconds // step + 1) * step)


def widest(contents: Iterable[Content]) -> int:
    return max((content.cell_length for content in contents), default=0)


def titled(name: str, *notes: Content | str) -> Content:
    """A pane's title, then whichever of the notes say something."""
    said = [
        note if isinstance(note, Content) else Content.styled(note, styles.MUTED)
        for note in notes
        if note
    ]
    return join(Content(" · "), [Content.styled(name, styles.STRONG), *said])


def named(name: str, width: int, about: str) -> Content:
    """For a list in which the names make a column."""
    return left(line(name, styles.STRONG), width) + line(about)


def hanging(term: Content, text: Content, indent: int, width: int) -> list[Content]:
    """The text is wrapped beside its term."""
    parts = text.wrap(max(width - indent, 10))
    return [left(Content() if at else term, indent) + part for at, part in enumerate(parts)]


def wrap_at_most(text: Content, width: int, most: int) -> list[Content]:
    lines = text.wrap(width)
    if len(lines) > most:
        lines[most - 1] = lines[most - 1].truncate(width - 2) + " …"
    return lines[:most]


def sentences(problem: str, hint: str | None) -> str:
    return f"{problem.rstrip('.')}. {hint or ''}".strip()
