"""Outputs in the shapes that wrk, fio and iperf3 print, with round numbers."""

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

GOOD = {"wrk": WRK, "fio": fio_report(job(read=direction(1000))), "iperf3": iperf3_report(UDP)}


def values(parsed):
    return {name: quantity.value for name, quantity in parsed.metrics.items()}
