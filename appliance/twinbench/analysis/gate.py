"""What a roll-out is held to."""

from typing import NamedTuple


class Gate(NamedTuple):
    limit: float
    strict: bool = False  # what is not decided does not pass

    @property
    def option(self) -> str:
        return "--pass-within" if self.strict else "--fail-if-worse"
