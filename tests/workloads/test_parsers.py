import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twinbench.text import printable
from twinbench.workloads.parsers import dnsperf, pairs
from twinbench.workloads.parsers.registry import TOOLS

CODES = "NOERROR 75000 (75.00%), NXDOMAIN 25000 (25.00%)"
DNSPERF = f"""\
[Status] Testing complete (time limit)

Statistics:

  Queries sent:         100002
  Queries completed:    100000 (100.00%)
  Queries lost:         2 (0.00%)

  Response codes:       {CODES}
  Average packet size:  request 33, response 410
  Run time (s):         8.000000
  Queries per second:   12500.000000

  Average Latency (s):  0.001250 (min 0.000110, max 0.040100)
  Latency StdDev (s):   0.000700
"""
CONNECTIONS = """
Connection Statistics:

  Reconnections:        0

  Average Latency (s):  0.900000 (min 0.800000, max 1.000000)
"""


def values(parsed):
    return {name: quantity.value for name, quantity in parsed.metrics.items()}


def test_pairs_are_picked_out_of_other_output():
    parsed = pairs.parse("warming up\r\nrate=1\r\n p99.9 = 2e3 \nmode=fast\nset x=4\nrate=5\n")
    assert (values(parsed), parsed.problem) == ({"rate": 5, "p99.9": 2000}, None)


def test_the_first_problem_line_is_kept_short_and_printable():
    parsed = pairs.parse(f"problem=\x1b[2Ja=b {'x' * 5000}\nproblem=later")
    assert parsed.problem == "a=b " + "x" * 196


def test_a_flood_of_pairs_is_a_problem():
    assert "more than 1000" in pairs.parse("".join(f"m{n}=1\n" for n in range(2000))).problem


def test_dnsperf_gives_rate_latency_and_exact_loss():
    parsed = dnsperf.parse(DNSPERF)
    assert parsed.problem is None
    assert values(parsed) == {
        "throughput": 12500,
        "latency": 1.25,
        "latency_max": 40.1,
        "sent": 100002,
        "completed": 100000,
        "lost": 2,
        "lost_pct": 200 / 100002,
        "noerror_pct": 75,
        "nxdomain_pct": 25,
    }
    assert (parsed.metrics["throughput"].unit, parsed.metrics["latency"].unit) == ("q/s", "ms")


@pytest.mark.parametrize(
    "text",
    [
        DNSPERF + CONNECTIONS,
        DNSPERF.replace("Stat", "Interval Stat").replace("12500", "7") + DNSPERF,
        DNSPERF.replace("\n", "\r\n"),
        DNSPERF.partition("Statistics:")[2] + CONNECTIONS,
    ],
    ids=["connections", "intervals", "crlf", "no heading"],
)
def test_only_the_closing_query_statistics_count(text):
    assert dnsperf.parse(text) == dnsperf.parse(DNSPERF)


def test_error_responses_are_a_problem_and_keep_the_metrics():
    parsed = dnsperf.parse(DNSPERF.replace(CODES, "NOERROR 99999 (100.00%), SERVFAIL 1 (0.00%)"))
    assert parsed.problem == "1 SERVFAIL among 100000 responses"
    assert values(parsed)["nxdomain_pct"] == 0


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("Error: no input data", "no statistics (Error: no input data)"),
        (DNSPERF.partition("  Average Lat")[0] + CONNECTIONS, "'Average Latency (s)' line"),
        (DNSPERF.replace("12500.0", "12500,0"), "'Queries per second' line"),
        (DNSPERF.replace("100000 (100", "0 (0"), "none of 100002 queries was answered"),
        (DNSPERF.replace(CODES, "NOERROR 75000 (75.00%),"), "75000 of 100000"),
        (DNSPERF * 2, "2 runs"),
        (DNSPERF.partition("Statistics:")[2] * 2, "2 runs"),
        (DNSPERF.replace("time limit", "interruption"), "was interrupted"),
        (DNSPERF + "  Queries interrupted:  1 (0.00%)", "was interrupted"),
        (DNSPERF.replace("100002", "200000"), "100000 completed and 2 lost of 200000 sent"),
        (DNSPERF.replace("100002", "100,002"), "'Queries sent' line"),
        (DNSPERF.replace("8.000000", "4.000000"), "in 4 s are not 12500 a second"),
        (DNSPERF.replace("0.001250", "0.050000"), "average latency is above the highest"),
        (DNSPERF.replace("Queries", "Updates"), "25000 NXDOMAIN among"),
    ],
    ids=lambda value: value[-30:],
)
def test_dnsperf_output_that_proves_nothing_is_a_problem(text, told):
    assert told in dnsperf.parse(text).problem


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.integers(0, len(DNSPERF)), st.integers(0, 40), st.text())
def test_damaged_output_gives_at_worst_a_printable_problem(start, length, junk):
    text = f"problem={junk}\n{DNSPERF[:start]}{junk}{DNSPERF[start + length :]}"
    for parse in (pairs.parse, *TOOLS.values()):
        problem = parse(text).problem or ""
        assert problem == printable(problem)


def test_dnsperf_s_updates_are_read_like_its_queries():
    parsed = dnsperf.parse(
        DNSPERF.replace("Queries", "Updates").replace(CODES, "NOERROR 100000 (100.00%)")
    )
    rate = parsed.metrics["throughput"]
    assert (parsed.problem, rate.value, rate.unit) == (None, 12500, "updates/s")
