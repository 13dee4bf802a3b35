"""The parsers' names, apart from their code, which `--help` has no time to load."""

from typing import Literal

Tool = Literal[
    "wrk",
    "dnsperf",
    "fio",
    "iperf3",
    "pgbench",
    "sysbench",
    "redis-benchmark",
    "valkey-benchmark",
    "regex",
    "json",
]
Parser = Literal["pairs", "elapsed", Tool]
