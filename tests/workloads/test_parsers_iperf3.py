import json

import pytest

from tests.support.tool_outputs import TCP, UDP, UDP_SENT, iperf3_report, total, values
from twinbench.workloads.parsers.iperf3 import parse


def events(**parts):
    return "".join(json.dumps({"event": name, "data": data}) + "\n" for name, data in parts.items())


@pytest.mark.parametrize(
    "text",
    [
        iperf3_report(TCP),
        f"warning: a large block\n{iperf3_report(TCP)}iperf Done.\nbridged=1\n",
        events(start={}, interval={"sum": total(1)}, end=TCP),
        json.dumps(TCP),
    ],
    ids=["whole", "among text", "streamed", "excerpt"],
)
def test_tcp_gives_the_receiver_s_rate_and_the_sender_s_retransmits(text):
    parsed = parse(text)
    assert parsed.problem is None
    assert values(parsed) == {"throughput": 940, "bytes": 117_500_000, "retransmits": 7}


def test_udp_gives_the_receiver_s_rate_with_loss_as_a_metric():
    parsed = parse(iperf3_report(UDP))
    assert parsed.problem is None
    assert values(parsed) == {
        "throughput": 79,
        "bytes": 9_875_000,
        "jitter": 0.25,
        "lost_pct": 20,
        "packets": 1000,
    }


def test_without_a_receiver_s_total_the_loss_comes_off_the_sender_s():
    assert values(parse(iperf3_report({"sum": UDP_SENT})))["throughput"] == 80


def test_both_ways_of_a_bidirectional_test_add_up():
    both = TCP | {"sum_received_bidir_reverse": total(60)}
    assert values(parse(iperf3_report(both)))["throughput"] == 1000


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (iperf3_report({}, error="the server is busy"), "failed: the server is busy"),
        (events(error="the server is busy", end={}), "failed: the server is busy"),
        (iperf3_report(TCP) + "iperf3: interrupt - the client has terminated\n", "interrupt"),
        (iperf3_report({"sum_received": total(0)}), "no data received"),
        (events(start={}, interval={"sum": total(1)}), "no total"),
        (iperf3_report(TCP)[:-9], "cut short"),
        ("[  5]   0.00-1.00   sec   112 MBytes   940 Mbits/sec\n", "run it with -J"),
        (iperf3_report(TCP) * 2, "2 runs"),
    ],
    ids=["error", "event", "interrupted", "nothing", "no end", "cut", "text", "two runs"],
)
def test_output_that_proves_nothing_is_a_problem(text, told):
    assert told in parse(text).problem


def repeating(*ends):
    members = ", ".join(json.dumps(end)[1:-1] for end in ends)
    return f'{{"end": {{{members}}}}}'


@pytest.mark.parametrize(("end", "rate"), [(TCP, 1880), ({"sum": UDP_SENT}, 160)])
def test_older_versions_repeat_their_keys_for_the_second_direction(end, rate):
    parsed = parse(repeating(end, end))
    assert (parsed.problem, values(parsed)["throughput"]) == (None, rate)


SERVER = {"accepted_connection": {"host": "192.0.2.1"}}
BOTH_WAYS = TCP | {"sum_sent_bidir_reverse": total(60), "sum_received_bidir_reverse": total(0)}
BRIEF = {"sum_received": total(940, seconds=1)}


def test_a_server_knows_what_it_received_even_if_it_is_stopped_afterwards():
    stopped = iperf3_report({}, error="interrupt - the server has terminated")
    parsed = parse(iperf3_report(TCP, start=SERVER) + stopped)
    assert (parsed.problem, values(parsed)["throughput"]) == (None, 940)


def test_a_test_of_a_size_need_not_last_its_default_time():
    start = {"test_start": {"duration": 10, "bytes": 117_500_000}}
    assert parse(iperf3_report(BRIEF, start=start)).problem is None


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (iperf3_report(BOTH_WAYS, start=SERVER), "iperf3's server"),
        (
            events(start=SERVER | {"test_start": {"reverse": 1}}, end={"sum": UDP_SENT}),
            "iperf3's server",
        ),
        (iperf3_report(BOTH_WAYS), "no data received in one direction"),
        (repeating(TCP, TCP, TCP), "more than two directions"),
        (iperf3_report(BRIEF, start={"test_start": {"duration": 10}}), "after 1 s of 10"),
        (iperf3_report({"sum_received": total(940, seconds=2)}), "in 2 s are not 940 Mbit/s"),
    ],
    ids=["server, both ways", "server sends", "one way", "three ways", "early", "count"],
)
def test_a_part_of_the_story_is_a_problem(text, told):
    assert told in parse(text).problem
