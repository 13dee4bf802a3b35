import pytest

from tests.support.tool_outputs import WRK, values
from twinbench.workloads.parsers.wrk import parse


def with_line(line):
    return WRK.replace("Requests/sec", f"  {line}\nRequests/sec")


def test_every_unit_becomes_milliseconds_or_megabytes():
    parsed = parse(WRK)
    assert parsed.problem is None
    assert values(parsed) == {
        "throughput": 10000.5,
        "requests": 20000,
        "latency": 0.7501,
        "latency_max": 1250,
        "p50": 0.6,
        "p75": 0.9,
        "p90": 3.1,
        "p99": 1010,
        "transfer": 1536,
    }


def test_minutes_are_not_milliseconds():
    assert values(parse(WRK.replace("1.25s", "1.50m")))["latency_max"] == 90_000


def test_a_script_s_own_lines_change_nothing():
    assert parse(f"bad_bodies=0\n{WRK}p99=7\n") == parse(WRK)


def test_percentiles_are_optional():
    parsed = parse("\n".join(line for line in WRK.splitlines() if "%  " not in line))
    assert (parsed.problem, "p50" in parsed.metrics) == (None, False)


def test_wrk2_gives_its_corrected_percentiles():
    spectrum = " 50.000%    2.00ms\n 99.000%    8.00ms\n 99.900%    9.00ms\n"
    uncorrected = "  Latency Distribution (HdrHistogram - Uncorrected Latency)\n 50.000%   1.00ms\n"
    found = values(parse(WRK.replace("     50%  600.00us\n", spectrum + uncorrected)))
    assert (found["p50"], found["p99"]) == (2, 8)


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("Non-2xx or 3xx responses: 1", "1 of 20000 responses were errors (not 2xx or 3xx)"),
        ("Socket errors: connect 0, read 0, write 0, timeout 10", "socket errors: timeout 10"),
    ],
)
def test_any_failed_request_is_a_problem_and_keeps_the_metrics(line, told):
    parsed = parse(with_line(line))
    assert (parsed.problem, parsed.metrics) == (told, parse(WRK).metrics)


def test_without_requests_latency_is_absent():
    parsed = parse(WRK.replace("20000 req", "0 req"))
    assert (parsed.problem, "latency" in parsed.metrics) == ("no request was answered", False)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("unable to connect to 192.0.2.1:http No route to host\n", "No route to host"),
        (WRK.partition("Requests/sec")[0], "'Requests/sec' line"),
        (WRK * 2, "2 runs"),
    ],
    ids=["no server", "cut short", "two runs"],
)
def test_output_that_proves_nothing_is_a_problem(text, told):
    assert told in parse(text).problem


@pytest.mark.parametrize("sign", ["\N{MICRO SIGN}", "\N{GREEK SMALL LETTER MU}"])
def test_microseconds_may_have_their_sign(sign):
    assert parse(WRK.replace("0us", f"0{sign}s")) == parse(WRK)


def test_a_percentile_of_zero_is_left_out():
    parsed = parse(WRK.replace("1.01s", "0.00us"))
    assert (parsed.problem, "p99" in parsed.metrics) == (None, False)


@pytest.mark.parametrize(
    ("asked", "lasted", "requests"), [("2s", "9.00s", 90004), ("2m", "1.50m", 900045)]
)
def test_a_slow_stop_and_a_rounded_heading_are_no_contradiction(asked, lasted, requests):
    text = WRK.replace("2s test", f"{asked} test")
    assert (
        parse(text.replace("20000 requests in 2.00s", f"{requests} requests in {lasted}")).problem
        is None
    )


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("2s test", "30s test", "test of 30s lasted 2.00s"),
        ("in 2.00s", "in 99.00m", "test of 2s lasted 99.00m"),
        ("10000.50", "20000.00", "20000 requests in 2.00s are not 20000.00 a second"),
        ("750.10us", "2.00s", "latency is above the highest"),
        ("1.01s", "1.50s", "p99 is above the highest"),
        ("750.10us", "750,10us", "gives no latency"),
    ],
)
def test_an_impossible_summary_is_a_problem(old, new, told):
    assert told in parse(WRK.replace(old, new)).problem


def test_a_terminal_s_colours_change_nothing():
    assert parse(WRK.replace("10000.50", "\x1b[1m10000.50\x1b[0m")) == parse(WRK)
