"""One line of `make bench`."""

from typing import NamedTuple


class Figure(NamedTuple):
    what: str
    measured: str  # with the times that a ratio came from
    target: str = ""
    met: bool | None = None  # None where there is no target


def ratio(what, ours, theirs, most):
    """Of two times in seconds."""
    measured = f"{ours / theirs:.3g}x ({ours:.3g} s against {theirs:.3g} s)"
    return Figure(what, measured, f"at most {most:g}x", ours <= most * theirs)
