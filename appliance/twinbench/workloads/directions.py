"""Whether more of a metric is better. It is known or stated, and never guessed."""

import re
from typing import Literal

from twinbench.plan.schema import Mistake

Better = Literal["lower", "higher"]

_TIME = re.compile(
    r"([nuµμm]?s(ecs?)?|(nano|micro|milli)?seconds?|min(ute)?s?|h(ou)?rs?|h)(/op)?", re.IGNORECASE
)
_TOOLS = ("dnsperf", "wrk", "fio", "iperf3")
# As those tools' parsers name what they give.
_OF_TOOLS: dict[Better, re.Pattern[str]] = {
    "higher": re.compile("throughput|bandwidth|transfer|requests|completed|operations|bytes"),
    "lower": re.compile(r"latency(_max)?|p[0-9]+|jitter|lost(_pct)?|retransmits"),
}


def find_direction(name: str, unit: str, parser: str = "", source: str = "") -> Better | None:
    """`source` is the parser's name for the metric."""
    if parser in _TOOLS:
        for better, names in _OF_TOOLS.items():
            if names.fullmatch(source):
                return better
    is_time = name.casefold() == "time" or source == "elapsed" or _TIME.fullmatch(unit.strip())
    return "lower" if is_time else None


def no_direction(name: str, key: str = "") -> Mistake:
    return Mistake(
        f"nothing says whether more of '{name}' is better or worse",
        'Add better = "higher" or better = "lower" to that metric.',
        key,
    )
