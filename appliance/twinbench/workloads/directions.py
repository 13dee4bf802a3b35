"""Whether more of a metric is better. It is known or stated, and never guessed."""

import re
from typing import Literal

from twinbench.plan.schema import Mistake

Better = Literal["lower", "higher"]

_TIME = re.compile(
    r"([nuµμm]?s(ecs?)?|(nano|micro|milli)?seconds?|min(ute)?s?|h(ou)?rs?|h)(/op)?", re.IGNORECASE
)
# As the tools' parsers name what they give: what is better higher, and what lower.
_HIGHER = "throughput|bandwidth|transfer|requests|completed|operations|bytes"
_LOWER = "latency(_max)?|p[0-9]+|jitter|lost(_pct)?|retransmits"
_FOR_EACH_TEST = (r"(\w+_)?(throughput|requests)", r"(\w+_)?(latency(_max)?|p[0-9]+)")
_OF_TOOLS = {
    "dnsperf": (_HIGHER, _LOWER),
    "wrk": (_HIGHER, _LOWER),
    "fio": (_HIGHER, f"(sync_)?({_LOWER})"),
    "iperf3": (_HIGHER, _LOWER),
    "pgbench": ("throughput|transactions", "latency(_stddev)?|failed|retried|skipped|late"),
    "sysbench": (
        "throughput|events|((read|write)_)?bandwidth|(read|write|fsync|query)_rate",
        f"{_LOWER}|errors|reconnects",
    ),
    "redis-benchmark": _FOR_EACH_TEST,
    "valkey-benchmark": _FOR_EACH_TEST,
}


def find_direction(name: str, unit: str, parser: str = "", source: str = "") -> Better | None:
    """`source` is the parser's name for the metric."""
    if parser in _OF_TOOLS:
        higher, lower = _OF_TOOLS[parser]
        if re.fullmatch(higher, source):
            return "higher"
        if re.fullmatch(lower, source):
            return "lower"
    is_time = name.casefold() == "time" or source == "elapsed" or _TIME.fullmatch(unit.strip())
    return "lower" if is_time else None


def no_direction(name: str, key: str = "") -> Mistake:
    return Mistake(
        f"nothing says whether more of '{name}' is better or worse",
        'Add better = "higher" or better = "lower" to that metric.',
        key,
    )
