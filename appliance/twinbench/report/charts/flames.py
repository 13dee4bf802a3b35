"""A differential flame graph, drawn from the top down."""

from collections.abc import Iterator
from typing import NamedTuple

from twinbench.analysis.call_tree import Node
from twinbench.stats.figures import format_value

_NARROWEST = 0.003
_DEEPEST = 40


class Flame(NamedTuple):
    name: str
    depth: int
    left: float  # shares of the whole width
    width: float
    heat: float  # from -1, if only the control has it, to 1
    detail: str


def draw_flames(root: Node) -> list[Flame]:
    """A frame is as wide as its time in both arms, so that one which has vanished shows too."""
    whole = root.control + root.arm

    def draw(node: Node, depth: int, left: float) -> Iterator[Flame]:
        time = node.control + node.arm
        if time < _NARROWEST * whole or depth == _DEEPEST:
            return
        detail = " -> ".join(format_value(each, "us") for each in (node.control, node.arm))
        heat = node.change / max(node.control, node.arm)
        yield Flame(node.name, depth, left, time / whole, heat, detail)
        for _, child in sorted(node.children.items()):
            yield from draw(child, depth + 1, left)
            left += (child.control + child.arm) / whole

    return list(draw(root, 0, 0)) if whole else []
