"""What a parser finds in a tool's output."""

from twinbench.plan.model import Frozen
from twinbench.text import printable

Metrics = dict[str, tuple[float, str]]  # name -> value and unit


class Quantity(Frozen):
    value: float
    unit: str = ""


class Parsed(Frozen):
    """With a problem the trial is invalid, and `metrics` holds what could still be read."""

    metrics: dict[str, Quantity] = {}
    problem: str | None = None


def parsed_from(metrics: Metrics, problem: str | None) -> Parsed:
    quantities = {name: Quantity(value=value, unit=unit) for name, (value, unit) in metrics.items()}
    return Parsed(metrics=quantities, problem=problem)


def output_lines(text: str) -> list[str]:
    """Without the spaces that line up columns."""
    return [" ".join(line.split()) for line in text.lstrip("\ufeff").splitlines()]


def excerpt(text: str) -> str:
    """A guest's words, cut to one short line that is safe to show."""
    return " ".join(printable(text[:1000]).split())[:200]
