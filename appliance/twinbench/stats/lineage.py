"""A bisection's candidates and their descent: a row of arms, or commits with their merges.

Candidates are numbers, and a set of them is a number with one bit for each.
"""

from collections.abc import Collection, Sequence
from typing import Self


class Lineage:
    def __init__(self, parents: Sequence[Sequence[int]], good: int) -> None:
        """Each comes after its parents, and the last is bad."""
        self._parents, self.good, self.bad = parents, good, len(parents) - 1
        self.ancestry: list[int] = []  # itself included
        # Where a branch began before the good one, it began at an ancestor of that.
        roots = sum(1 << at for at, own in enumerate(parents) if not own)
        for at, own in enumerate(parents):
            found = 1 << at | roots * (at == good)
            for parent in own:
                found |= self.ancestry[parent]
            self.ancestry.append(found)

    @classmethod
    def row(cls, count: int) -> Self:
        return cls([[at - 1] if at else [] for at in range(count)], 0)

    def between(self, earlier: int, later: int) -> int:
        return self.ancestry[later] & ~self.ancestry[earlier] & ~self.ancestry[self.good]

    def list(self, some: int) -> Sequence[int]:
        return [at for at, bit in enumerate(reversed(f"{some:b}")) if bit == "1"]

    def halve(self, suspects: int, barred: Collection[int]) -> int | None:
        """What does not build tends to come in stretches, so it keeps away from the `barred`."""
        sizes = {at: (self.ancestry[at] & suspects).bit_count() for at in self.list(suspects)}
        avoided = [size for at, size in sizes.items() if at in barred]

        def worth(at: int) -> tuple[int, int]:
            distance = min((abs(sizes[at] - each) for each in avoided), default=len(sizes))
            return min(sizes[at], len(sizes) - sizes[at], distance), -at

        return max((at for at in sizes if at not in barred), key=worth, default=None)

    def find_branches(self, merge: int) -> Sequence[tuple[int, int]]:
        """For each that it merges and that has suspects: where that forked, and its tip."""
        first, *tips = self._parents[merge]
        forks = ((self.ancestry[first] & self.ancestry[tip]).bit_length() - 1 for tip in tips)
        return [each for each in zip(forks, tips, strict=True) if self.between(*each)]

    def find_parent(self, child: int, skipped: Collection[int]) -> tuple[int, Sequence[int]]:
        """The nearest along first parents that can be measured, and those that were passed over."""
        passed: Sequence[int] = ()
        while self._parents[child]:
            if (child := self._parents[child][0]) not in skipped:
                return child, passed
            passed = (*passed, child)
        return self.good, passed
