"""The scorecard's own programs and scripts, as far as a plain host can run them."""

import os
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

from tests.support.tool_outputs import values
from twinbench.workloads.parsers import pairs

PROVISIONING = Path(__file__).parents[2] / "provisioning"
SOCKPERF = """\
sockperf: [Total Run] RunTime=2.000 sec; SentMessages=901; ReceivedMessages=900
sockperf: [Valid Duration] RunTime=1.100 sec; SentMessages=500; ReceivedMessages=500
sockperf: # dropped messages = 1; # duplicated messages = 2; # out-of-order messages = 4
sockperf: Summary: Round trip is 55.500 usec
sockperf: ---> percentile 99.900 =  300.000
sockperf: ---> percentile 99.000 =   90.250
sockperf: ---> percentile 50.000 =   50.125
"""


def run(*command, cwd=PROVISIONING, **env):
    return subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, check=False)


@pytest.fixture
def with_fake(tmp_path):
    """Runs a workload's script with a fake of its tool, and reads what it prints."""

    def with_fake(script, tool, body, **env):
        (tmp_path / tool).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / tool).chmod(0o755)
        result = run("sh", f"workloads/{script}", PATH=f"{tmp_path}:{os.environ['PATH']}", **env)
        return pairs.parse(result.stdout.decode())

    return with_fake


@pytest.fixture(scope="module")
def bandwidth(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    baked = run("sh", "bake.sh", cwd=PROVISIONING / "bake/memory-bandwidth", PREFIX=str(prefix))
    assert baked.returncode == 0, baked.stderr
    return lambda *words: pairs.parse(run(prefix / "bin/tb-bandwidth", *words).stdout.decode())


@pytest.mark.parametrize("access", ["read", "write", "copy"])
def test_bandwidth_is_the_memory_covered_over_at_least_the_time_asked(bandwidth, access):
    parsed = bandwidth(access, str(3 << 20), "0.02")
    assert parsed.problem is None
    assert 0.0199 < 3 * values(parsed)["passes"] / values(parsed)["bandwidth"] < 10


@pytest.mark.parametrize(
    ("words", "told"),
    [("scan 2e6 1", "usage"), ("read 9 1", "1 MiB"), ("read 2e6 soon", "seconds")],
)
def test_bandwidth_refuses_bad_arguments(bandwidth, words, told):
    assert told in bandwidth(*words.split()).problem


def test_the_data_is_the_same_every_time_and_moderately_compressible():
    first, second = (
        run(sys.executable, "bake/compressible-data/generate.py", "1").stdout for _ in range(2)
    )
    assert (len(first), first) == (1 << 20, second)
    assert 0.3 < len(zlib.compress(first)) / len(first) < 0.5


def test_one_part_512_times_slower_halves_the_index_of_nine(with_fake):
    body = '[ "$1" = fork ] && echo time=512000 || echo time=1000'
    found = values(with_fake("system-index/index.sh", "tb-micro", body, TB_SECONDS="1"))
    assert (found["index"], found["fork"]) == (500_000, 512_000)


def test_a_failed_part_leaves_no_index(with_fake):
    body = '[ "$1" != pipe ] || { echo problem=it broke; exit 1; }; echo time=1000'
    parsed = with_fake("system-index/index.sh", "tb-micro", body, TB_SECONDS="1")
    assert (parsed.problem, "index" in parsed.metrics) == ("pipe: it broke", False)


def ping_pong(with_fake, body):
    env = {"TB_SECONDS": "1", "TB_PROTOCOL": "udp", "TB_SIZE": "64", "TB_ARM_ADDRESS": "127.0.0.1"}
    return with_fake("network-latency/ping-pong.sh", "sockperf", body, **env)


def test_sockperf_s_report_becomes_round_trips_and_faults(with_fake):
    assert values(ping_pong(with_fake, f"echo '{SOCKPERF}'")) == {
        "operations": 900,
        "observations": 500,
        "faults": 7,
        "closed_loop_mean": 55.5,
        "closed_loop_p50": 50.125,
        "closed_loop_p99": 90.25,
    }


@pytest.mark.parametrize(
    ("body", "told"),
    [("echo Test ended", "timed nothing: Test ended"), (f"echo '{SOCKPERF}'; exit 3", "status 3")],
    ids=["silent", "failed"],
)
def test_sockperf_without_a_clean_result_is_a_problem(with_fake, body, told):
    assert told in ping_pong(with_fake, body).problem


@pytest.mark.parametrize(("bridge", "status", "told"), [("none", 7, b""), ("hub", 1, b"or ovs")])
def test_without_a_bridge_the_server_runs_as_it_is(tmp_path, bridge, status, told):
    command = ("bake/ovs-bridge/tb-bridge", "serve", "sh", "-c", "exit 7")
    result = run("sh", *command, TB_BRIDGE=bridge, TB_SCRATCH=str(tmp_path))
    assert (result.returncode, told in result.stderr) == (status, True)
