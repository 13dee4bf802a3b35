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
