"""A command that is only timed."""

from twinbench.workloads.parsers.parsed import Parsed


def parse(text: str) -> Parsed:
    """Nothing that such a command prints is a metric or a problem."""
    return Parsed()
