import pytest

from tests.support.tool_outputs import REDIS, values
from twinbench.workloads.parsers.redis_benchmark import parse

HEADING = (
    '"test","rps","avg_latency_ms","min_latency_ms","p50_latency_ms",'
    '"p95_latency_ms","p99_latency_ms","max_latency_ms"\n'
)
ROW = '"SET","30000.00","0.800","0.100","0.700","1.500","2.500","9.000"\n'
SET = {"throughput": 30000, "latency": 0.8, "latency_max": 9, "p50": 0.7, "p95": 1.5, "p99": 2.5}
QUIET = "SET: 30000.00 requests per second, p50=0.700 msec\n"
OLD = "====== SET ======\n60000 requests completed in 2.00 seconds\n30000.00 requests per second\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (REDIS, SET | {"requests": 60000}),
        (HEADING + ROW, SET),
        ((HEADING + ROW).replace('"', "").replace(",", ";") + ";;;;;;;\n", SET),
        ('"Our cache"\n' + HEADING.upper() + ROW + ROW.replace("SET", "Total"), SET),
        (HEADING + ROW.replace("SET", 'set "a,b" c'), SET),
        ("ERROR: failed to fetch CONFIG\n" + QUIET, {"throughput": 30000, "p50": 0.7}),
        (OLD, {"throughput": 30000, "requests": 60000}),
        ('"SET","30000.00"\n', {"throughput": 30000}),
    ],
    ids=["full", "csv", "spreadsheet", "edited", "own command", "quiet", "old", "old csv"],
)
def test_one_test_gives_its_figures_with_and_without_its_name(text, expected):
    parsed = parse(text)
    assert parsed.problem is None
    assert values(parsed) == expected | {f"set_{name}": value for name, value in expected.items()}


def test_tests_in_turn_give_the_rate_of_all_their_requests():
    parsed = parse(
        "LPUSH: 30000.00 requests per second\n"
        "LPUSH (needed to benchmark LRANGE): 99.00 requests per second\n"
        "LRANGE_100 (first 100 elements): 10000.00 requests per second\n"
    )
    assert values(parsed) == pytest.approx(
        {"throughput": 15000, "lpush_throughput": 30000, "lrange_100_throughput": 10000}
    )


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (QUIET + "Error from server: OOM\n", "failed: Error from server: OOM"),
        (QUIET + "GET: rps=10.0 (overall: 10.0)\r", "'GET' has no readable result"),
        (QUIET.replace("30000.00", "inf"), "is 'inf', not a plain number"),
        (QUIET.replace("30000.00", "0.00"), "no request"),
        (REDIS.replace("2.00 sec", "4.00 sec"), "60000 requests in 4 s are not 30000 a second"),
        (REDIS.partition("0.700")[0], "latency summary is cut short"),
        (HEADING + ROW[:-4], "cut short"),
        (ROW, "more cells than a heading names"),
        (HEADING + ROW.replace("9.000", "2.000"), "above the highest"),
        (REDIS * 2, "2 runs of the test 'set'"),
    ],
    ids=[
        "error",
        "interrupted",
        "inf",
        "zero",
        "count",
        "cut",
        "row cut",
        "no heading",
        "latency",
        "two runs",
    ],
)
def test_output_that_proves_nothing_is_a_problem(text, told):
    assert told in parse(text).problem
