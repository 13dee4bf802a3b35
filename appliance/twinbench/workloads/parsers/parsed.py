"""What a parser finds in a tool's output."""

from twinbench.plan.model import Frozen
from twinbench.text import printable


class Quantity(Frozen):
    value: float
    unit: str = ""


class Parsed(Frozen):
    """With a problem the trial is invalid, and `metrics` holds what could still be read."""

    metrics: dict[str, Quantity] = {}
    problem: str | None = None


def excerpt(text: str) -> str:
    """A guest's words, cut to one short line that is safe to show."""
    return " ".join(printable(text[:1000]).split())[:200]
