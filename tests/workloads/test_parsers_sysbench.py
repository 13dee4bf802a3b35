import pytest

from tests.support.tool_outputs import SYSBENCH, values
from twinbench.workloads.parsers.sysbench import parse

OLTP = """\
    transactions:     8000   (3990.00 per sec.)
    queries:          160000 (79800.00 per sec.)
    ignored errors:   0      (0.00 per sec.)
"""
FILES = """\
    reads/s:          1800.00
    writes/s:         1200.00
    fsyncs/s:         1000.00
    read, MiB/s:      30.00
    written, MiB/s:   20.00
"""
NEWER_FILES = """\
    read:  IOPS=1800.00 30.00 MiB/s (31.46 MB/s)
    write: IOPS=1200.00 20.00 MiB/s (20.97 MB/s)
    fsync: IOPS=1000.00
"""
MEMORY = "Total operations: 8000 (3990.00 per second)\n8000.00 MiB transferred (3990.00 MiB/sec)\n"


def test_threads_and_mutex_have_only_their_totals():
    parsed = parse(SYSBENCH)
    assert parsed.problem is None
    assert values(parsed) == {
        "throughput": 4000,
        "events": 8000,
        "latency": 0.24875,
        "latency_max": 3,
        "p95": 0.4,
    }


@pytest.mark.parametrize(
    ("text", "unit", "expected"),
    [
        ("events per second:  3990.00\n" + SYSBENCH, "events/s", {"throughput": 3990}),
        (MEMORY + SYSBENCH, "operations/s", {"throughput": 3990, "bandwidth": 3990}),
        (OLTP + SYSBENCH, "tx/s", {"throughput": 3990, "query_rate": 79800}),
        (FILES + SYSBENCH, "IOPS", {"throughput": 3000, "bandwidth": 50, "fsync_rate": 1000}),
        (
            NEWER_FILES + SYSBENCH.partition("8000")[2],
            "IOPS",
            {"throughput": 3000, "bandwidth": 50, "latency": 0.25},
        ),
        (SYSBENCH.replace("total time", "time elapsed"), "events/s", {"throughput": 4000}),
    ],
    ids=["cpu", "memory", "oltp", "fileio", "fileio 1.1", "totals 1.1"],
)
def test_each_test_gives_its_own_rate(text, unit, expected):
    parsed = parse(text)
    assert (parsed.problem, parsed.metrics["throughput"].unit) == (None, unit)
    assert values(parsed).items() >= expected.items()


def test_a_percentile_that_rounds_to_zero_is_left_out():
    assert "p95" not in parse(SYSBENCH.replace("0.40", "0.00")).metrics


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("FATAL: no table\n" + SYSBENCH, "failed: no table"),
        ("events per second: 400.00\n" + SYSBENCH, "8000 events in 2 s are not 400 a second"),
        ("events per second: 3,990.00\n" + SYSBENCH, "3,990.00' cannot be read"),
        (SYSBENCH.replace("8000", "0"), "no event"),
        ("Threads started!\n", "it ends with 'Threads started!'"),
        (SYSBENCH * 2, "2 reports"),
    ],
    ids=["fatal", "rate", "comma", "idle", "interrupted", "two runs"],
)
def test_output_that_proves_nothing_is_a_problem(text, told):
    assert told in parse(text).problem


def test_deadlocks_that_were_tried_again_are_counted_and_no_problem():
    parsed = parse(OLTP.replace("errors:   0 ", "errors:   3 ") + SYSBENCH)
    assert (parsed.problem, parsed.metrics["errors"].value) == (None, 3)
    assert parsed.metrics["throughput"].value == 3990
