"""The histogram that a trial prints, how a trial keeps it, and the metrics that come from it."""

import re
from collections.abc import Iterator, Mapping

from twinbench.stats.histogram import Histogram, into_buckets, middle_of
from twinbench.workloads.definition import Definition, Metric
from twinbench.workloads.parsers.parsed import Unreadable, excerpt

MICROSECONDS = {"ns": 1e-3, "us": 1, "\u00b5s": 1, "\u03bcs": 1, "ms": 1e3, "s": 1e6}
LOSS = "unanswered_pct"

_LINES = ("latencies", "unanswered")  # in the order of a Histogram's fields
_NUMBER = r"([0-9]{1,12}(?:\.[0-9]{1,12})?)"
_TOKEN = re.compile(f"{_NUMBER}(?:-{_NUMBER})?:{_NUMBER}")
_MOST_TOKENS = 10_000


def find_share(name: str) -> float | None:
    """0.999 for p99.9."""
    match = re.fullmatch(r"p([1-9][0-9]?(?:\.[0-9]{1,3})?)", name)
    return float(match[1]) / 100 if match else None


def list_percentiles(definition: Definition) -> dict[Metric, float]:
    """Each with its share of the requests."""
    shares = {metric: find_share(definition.source_of(metric)) for metric in definition.metrics}
    return {
        metric: share for metric, share in shares.items() if share and metric.unit in MICROSECONDS
    }


def in_unit(microseconds: float, metric: Metric) -> float:
    return microseconds / MICROSECONDS[metric.unit]


def find_numbers(definition: Definition, histogram: Histogram) -> dict[str, float]:
    """By the parser's names."""
    return {LOSS: 100 * sum(histogram.unanswered.values()) / histogram.requests} | {
        definition.source_of(metric): in_unit(histogram.percentile(share).microseconds, metric)
        for metric, share in list_percentiles(definition).items()
    }


def read_histogram(text: str) -> Histogram | None:
    """From lines such as `latencies=120:7 130-140:2`, which add up. Raises Unreadable."""
    tokens: dict[str, list[str]] = {name: [] for name in _LINES}
    for line in text.splitlines():
        name, _, value = line.partition("=")
        if name.strip() in tokens and ":" in value:
            tokens[name.strip()] += value.split()
    if sum(map(len, tokens.values())) > _MOST_TOKENS:
        raise Unreadable(f"its latencies are in more than {_MOST_TOKENS} buckets")
    histogram = Histogram(*(into_buckets(map(_read_token, each)) for each in tokens.values()))
    return histogram if histogram.requests else None


def write_histogram(histogram: Histogram) -> str:
    """The lines that `read_histogram` reads, with | between them."""

    def tokens(buckets: Mapping[int, float]) -> Iterator[str]:
        for bucket, count in sorted(buckets.items()):
            yield f"{middle_of(bucket):.3f}:{count:.6f}".rstrip("0").rstrip(".")

    parts = zip(_LINES, histogram, strict=True)
    return " | ".join(f"{name}={' '.join(tokens(buckets))}" for name, buckets in parts if buckets)


def as_metrics(histogram: Histogram) -> dict[str, float]:
    """For among a trial's, under names that no workload can declare."""
    parts = zip(_LINES, histogram, strict=True)
    return {f"{name}:{at}": round(n, 6) for name, buckets in parts for at, n in buckets.items()}


def from_metrics(metrics: Mapping[str, float]) -> Histogram | None:
    found: dict[str, dict[int, float]] = {name: {} for name in _LINES}
    for key, count in metrics.items():
        name, _, bucket = key.partition(":")
        if name in found and bucket.isdecimal():
            found[name][int(bucket)] = count
    return Histogram(*found.values()) if any(found.values()) else None


def _read_token(token: str) -> tuple[float, float, float]:
    match = _TOKEN.fullmatch(token)
    if not match or float(match[2] or match[1]) < float(match[1]):
        raise Unreadable(f"'{excerpt(token)}' among its latencies is not MICROSECONDS:COUNT")
    return float(match[1]), float(match[2] or match[1]), float(match[3])
