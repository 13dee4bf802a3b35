import pytest

from tests.support.tool_outputs import PGBENCH, values
from twinbench.workloads.parsers.pgbench import parse

COUNTED = PGBENCH.replace("duration: 5 s\n", "").replace(": 10000", ": 10000/10400")


def test_the_summary_counts_and_not_progress_or_each_script():
    progress = "progress: 1.0 s, 1800.0 tps, lat 4.400 ms stddev 1.000, 0 failed\n"
    script = (
        " - 5000 transactions (50.0% of total, tps = 1000.000000)\n - latency average = 1.000 ms\n"
    )
    parsed = parse(progress + PGBENCH + script)
    assert parsed.problem is None
    assert values(parsed) == {"throughput": 2000, "transactions": 10000, "latency": 4, "failed": 0}


def test_older_versions_give_the_rate_without_connecting():
    rates = (
        "tps = 2000.000000 (including connections establishing)\n"
        "tps = 2010.000000 (excluding connections establishing)\n"
    )
    parsed = parse(PGBENCH.partition("initial")[0] + rates)
    assert (parsed.problem, values(parsed)["throughput"]) == (None, 2010)


def test_what_a_latency_limit_skips_is_a_metric():
    limited = (
        "number of transactions skipped: 400 (3.846%)\n"
        "number of transactions above the 5.0 ms latency limit: 30/10000 (0.300%)\n"
        "rate limit schedule lag: avg 70.000 (max 90.000) ms\n"
    )
    parsed = parse(COUNTED.replace("4.000 ms", "74.000 ms") + limited)
    assert (parsed.problem, values(parsed)["skipped"], values(parsed)["late"]) == (None, 400, 30)


def test_slow_connecting_is_part_of_the_duration():
    assert parse(PGBENCH.replace(": 10000", ": 2000").replace("20.000", "4000.000")).problem is None


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (PGBENCH.replace("0 (0.000%)", "5 (0.050%)"), "5 of 10005 transactions failed"),
        ("pgbench: error: client 3 aborted in command 4\n" + PGBENCH, "client 3 aborted"),
        (PGBENCH.replace(": 10000", ": 100"), "make 0.07 s of 5"),
        (COUNTED, "after 10000 of 10400"),
        (PGBENCH.replace("4.000 ms", "40.000 ms"), "8 clients that wait 40 ms cannot reach 2000"),
        (PGBENCH.replace(": 10000", ": 0"), "no transaction was processed"),
        (PGBENCH.replace(": 10000", ": 10,000"), "10,000' cannot be read"),
        (PGBENCH.partition("tps")[0], "no readable tps"),
        (PGBENCH * 2, "2 runs"),
    ],
    ids=["failed", "aborted", "early", "short", "latency", "none", "comma", "cut", "two runs"],
)
def test_output_that_proves_nothing_is_a_problem(text, told):
    assert told in parse(text).problem
