"""The parsers, by the names that a workload and `twinbench parse` give them."""

from collections.abc import Callable, Mapping

from twinbench.workloads.parsers import (
    dnsperf,
    fio,
    iperf3,
    json_paths,
    pgbench,
    redis_benchmark,
    regex,
    sysbench,
    wrk,
)
from twinbench.workloads.parsers.parsed import Parsed

TOOLS: dict[str, Callable[[str], Parsed]] = {
    "dnsperf": dnsperf.parse,
    "wrk": wrk.parse,
    "fio": fio.parse,
    "iperf3": iperf3.parse,
    "pgbench": pgbench.parse,
    "sysbench": sysbench.parse,
    "redis-benchmark": redis_benchmark.parse,
    "valkey-benchmark": redis_benchmark.parse,
}
# These also take a pattern or a path for each name.
GENERAL: dict[str, Callable[[str, Mapping[str, str]], Parsed]] = {
    "regex": regex.parse,
    "json": json_paths.parse,
}
