"""Outputs in the shapes that the tools print, with round numbers."""

import json

WRK = """\
Running 2s test @ http://192.0.2.1/
  1 threads and 8 connections
  Thread Stats   Avg      Stdev     Max   +/- Stdev
    Latency   750.10us    2.00ms   1.25s    90.00%
    Req/Sec    10.00k   100.00    11.00k    70.00%
  Latency Distribution
     50%  600.00us
     75%    0.90ms
     90%    3.10ms
     99%    1.01s\x20
  20000 requests in 2.00s, 3.00GB read
Requests/sec:  10000.50
Transfer/sec:      1.50GB
"""


def direction(iops, mean_us=100, seconds=1):
    percentiles = {"50.000000": mean_us * 900, "99.000000": mean_us * 3000}
    return {
        "iops": iops,
        "bw": iops * 4,
        "bw_bytes": iops * 4096,
        "runtime": seconds * 1000,
        "total_ios": iops * seconds,
        "clat_ns": {"mean": mean_us * 1000, "percentile": percentiles},
    }


def job(**parts):
    idle = {name: direction(0, 0, 0) for name in ("read", "write", "trim")}
    return {"jobname": "one", "groupid": 0, "error": 0} | idle | parts


def fio_report(*jobs, **parts):
    return json.dumps({"fio version": "fio-3.39", "jobs": jobs} | parts, indent=2) + "\n"


def total(megabits, **parts):
    return {"bytes": megabits * 125_000, "bits_per_second": megabits * 1e6} | parts


def iperf3_report(end, **parts):
    return json.dumps({"start": {}, "intervals": [], "end": end} | parts, indent="\t") + "\n"


TCP = {"sum_sent": total(950, retransmits=7), "sum_received": total(940)}
UDP_SENT = total(100, jitter_ms=0.25, packets=1000, lost_packets=200)
UDP = {"sum": UDP_SENT, "sum_received": UDP_SENT | total(79)}

PGBENCH = """\
transaction type: <builtin: TPC-B (sort of)>
number of clients: 8
duration: 5 s
number of transactions actually processed: 10000
number of failed transactions: 0 (0.000%)
latency average = 4.000 ms
initial connection time = 20.000 ms
tps = 2000.000000 (without initial connection time)
"""

SYSBENCH = """\
General statistics:
    total time:                          2.0000s
    total number of events:              8000

Latency (ms):
         min:                                    0.10
         avg:                                    0.25
         max:                                    3.00
         95th percentile:                        0.40
         sum:                                 1990.00
"""

REDIS = """\
 \rSET: rps=0.0 (overall: -nan) avg_msec=-nan (overall: -nan)\r    \r====== SET ======
  60000 requests completed in 2.00 seconds
  50 parallel clients

Summary:
  throughput summary: 30000.00 requests per second
  latency summary (msec):
          avg       min       p50       p95       p99       max
        0.800     0.100     0.700     1.500     2.500     9.000
"""

GOOD = {
    "pgbench": PGBENCH,
    "sysbench": SYSBENCH,
    "redis-benchmark": REDIS,
    "wrk": WRK,
    "fio": fio_report(job(read=direction(1000))),
    "iperf3": iperf3_report(UDP),
}


def values(parsed):
    return {name: quantity.value for name, quantity in parsed.metrics.items()}
