"""One module for each tool's output, with `parse(text) -> Parsed`, which never raises."""

from collections.abc import Callable

from twinbench.workloads.definition import Parser
from twinbench.workloads.parsers import dnsperf, elapsed, fio, iperf3, pairs, wrk
from twinbench.workloads.parsers.parsed import Parsed

PARSERS: dict[Parser, Callable[[str], Parsed]] = {
    "pairs": pairs.parse,
    "elapsed": elapsed.parse,
    "dnsperf": dnsperf.parse,
    "wrk": wrk.parse,
    "fio": fio.parse,
    "iperf3": iperf3.parse,
}
