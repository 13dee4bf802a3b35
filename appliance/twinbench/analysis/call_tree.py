"""Two arms' stacks as one tree, for a flame graph or to walk through."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from twinbench.analysis.subsystems import Charge
from twinbench.analysis.why import Why


@dataclass
class Node:
    """Its times include those of its children."""

    name: str
    control: float = 0.0
    arm: float = 0.0
    children: dict[str, "Node"] = field(default_factory=dict)

    @property
    def change(self) -> float:
        return self.arm - self.control


def by_calls(stack: Charge) -> Iterable[str]:
    return stack.program, *stack.frames


def by_subsystem(stack: Charge) -> Iterable[str]:
    """Then the function, and outwards through its callers."""
    return stack.subsystem, *(x for x in stack.frames[::-1] if x != stack.subsystem), stack.program


def grow_tree(why: Why, path: Callable[[Charge], Iterable[str]]) -> Node:
    root = Node("all")
    for is_arm, stacks in enumerate(why.stacks):
        for stack, time in stacks.items():
            nodes = [root]
            for name in path(stack):
                nodes.append(nodes[-1].children.setdefault(name, Node(name)))
            for node in nodes:
                node.arm += time * is_arm
                node.control += time * (not is_arm)
    return root
