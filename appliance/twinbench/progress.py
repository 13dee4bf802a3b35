"""How slow work, such as a build, says where it is."""

from collections.abc import Callable
from typing import NamedTuple


class Update(NamedTuple):
    step: str
    line: str = ""  # the latest of its output; empty when the step begins
    share: float | None = None  # of the whole, where steps are counted


Progress = Callable[[Update], None]
