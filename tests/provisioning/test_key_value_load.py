"""The load generator of the redis and memcached workloads, against a server that can misbehave."""

import os
import subprocess
import threading
import time

import pytest

from tests.support import key_values
from tests.support.open_loop import Printed, pause
from twinbench import paths

WORKLOADS = paths.DATA / "workloads"
SOURCE = paths.DATA / "bake/key-value-load"
USUAL = {
    **{"arm_address": "127.0.0.1", "arm_vcpus": 1, "keys": 20, "value_size": 100},
    **{"write_percent": 10, "pipeline": 1, "connections": 4, "rate": 0, "seconds": 0.2},
}


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    (tmp_path / "share").mkdir()
    (tmp_path / "share" / SOURCE.name).symlink_to(SOURCE)
    monkeypatch.setenv("PREFIX", str(tmp_path))


def variables(params):
    own = {f"TB_{name.upper()}": str(value) for name, value in (USUAL | params).items()}
    return own | {name: os.environ[name] for name in ("PATH", "PREFIX")}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    program = tmp_path_factory.mktemp("load") / "load"
    strictly = "gcc -std=c11 -D_GNU_SOURCE -Wall -Wextra -Werror -fsanitize=undefined"
    command = f"{strictly} -fno-sanitize-recover -I . protocols/memcached.c *.c -o {program} -lm"
    subprocess.run(command, shell=True, cwd=SOURCE, check=True)
    return program


@pytest.fixture
def server():
    with key_values.serving() as server:
        yield server


@pytest.fixture
def start(program, server):
    def start(step, **params):
        command = [program, step, str(server.server_address[1]), "1"]
        return subprocess.Popen(command, env=variables(params), stdout=subprocess.PIPE, text=True)

    assert finish(start("fill")).problem is None
    server.asked.clear()
    return start


def finish(process):
    printed = Printed(process.communicate(timeout=60)[0])
    assert process.returncode == bool(printed.problem)
    return printed


@pytest.mark.parametrize(("pipeline", "writes"), [(1, 10), (7, 25), (3, 0), (3, 100)])
def test_a_closed_loop_counts_what_the_server_saw_in_the_planned_mix(
    start, server, pipeline, writes
):
    printed = finish(start("run", pipeline=pipeline, write_percent=writes, seconds=0.5))
    timed = [command for command, _ in server.asked[4:]]
    assert printed["requests"] == len(server.asked) and printed.due == 0
    assert timed.count(b"set") == pytest.approx(len(timed) * writes / 100, abs=4)
    assert 0.49 < len(timed) / printed["throughput"] < 1.5
    assert {key for _, key in server.asked} == set(server.values) and len(server.values) == 20


def test_a_closed_loops_latency_is_its_connections_over_its_throughput(start, server):
    server.seconds_each = 0.02
    printed = finish(start("run", connections=1, seconds=0.5))
    assert 20 < printed["closed_loop_p50"] <= printed["closed_loop_p99"]
    assert printed["closed_loop_p50"] < 1.2 * 1000 / printed["throughput"]


@pytest.mark.parametrize(
    ("rate", "seconds", "connections", "pipeline", "due"),
    [(100, 1.1, 4, 1, 110), (1, 0.2, 32, 1, 1), (501, 0.5, 3, 10, 260), (300, 0.5, 101, 1, 150)],
)
def test_every_due_request_is_timed_once(start, server, rate, seconds, connections, pipeline, due):
    process = start("run", rate=rate, seconds=seconds, connections=connections, pipeline=pipeline)
    printed = finish(process)
    assert (len(printed.answered), printed.unanswered) == (due, [])
    assert printed["requests"] == len(server.asked) == due + connections
    assert 0.5 * rate < printed["throughput"] <= rate


def await_requests(server, count):
    while len(server.asked) < count:
        time.sleep(0.01)


def test_a_pause_delays_all_that_fell_due_in_it_and_not_just_the_two_in_flight(start, server):
    process = start("run", rate=200, seconds=3, connections=2)
    await_requests(server, 100)
    with server.turn:
        time.sleep(1)
    printed = finish(process)
    assert printed.due == 600
    assert printed.percentile(99) > 0.9 and printed.percentile(80) > 0.3
    assert printed.percentile(10) < 0.1


@pytest.mark.parametrize(("rate", "pipeline"), [(2000, 1), (200_000, 4)])
def test_overload_is_a_result(start, server, rate, pipeline):
    server.seconds_each = 0.01
    printed = finish(start("run", rate=rate, seconds=0.5, pipeline=pipeline))
    assert printed.due == rate / 2 and printed.problem is None
    assert 0 < printed["throughput"] < 105
    assert printed.unanswered[0] == pytest.approx(2, rel=0.02) and printed.unanswered[-1] < 2.53


def test_a_server_that_never_comes_back_leaves_the_rest_unanswered(start, server):
    process = start("run", rate=100, seconds=1)
    await_requests(server, 20)
    with server.turn:
        printed = finish(process)
    assert printed.due == 100 and len(printed.unanswered) > 30
    assert printed["throughput"] < 30


@pytest.mark.parametrize("stall", [0.5, 3.2], ids=["briefly", "past the end"])
def test_a_generator_that_stalls_says_so(start, server, stall):
    process = start("run", rate=50, seconds=1)
    await_requests(server, 8)
    with pause(lambda: [process.pid], 0, stall):
        assert finish(process)["limited"] == 1


@pytest.mark.parametrize(("size", "piece"), [(1, 3), (100, 7), (1 << 20, 300_000)])
def test_long_values_and_answers_in_pieces_are_read_whole(start, server, size, piece):
    finish(start("fill", value_size=size))
    server.asked.clear()
    server.piece = piece
    printed = finish(start("run", value_size=size, pipeline=16, write_percent=50, connections=2))
    assert printed["requests"] == len(server.asked) >= 34
    assert {len(value) for value in server.values.values()} == {size}


@pytest.mark.parametrize("rate", [0, 1000])
@pytest.mark.parametrize(
    ("right", "wrong", "problem"),
    [
        (b"VALUE", b"END\r\n", "a read missed or failed: it was answered with 'END'"),
        (b"VALUE", b"VALUE key:ffffffff 0 100\r\n", "with 'VALUE key:ffffffff 0 100'"),
        (b"STORED", b"SERVER_ERROR full\r\n", "a write failed: it was answered with 'SERVER_ERROR"),
        (b"STORED", b"STORED\r\nSTORED\r\n", "a request that was never made was answered"),
        (b"VALUE", None, "the server closed a connection"),
    ],
)
def test_one_wrong_answer_makes_the_trial_invalid(start, server, right, wrong, problem, rate):
    once = threading.Lock()

    def spoil(answer):
        is_due = len(server.asked) > 20 and answer.startswith(right)
        return wrong if is_due and once.acquire(blocking=False) else answer

    server.spoil = spoil
    printed = finish(start("run", rate=rate, seconds=20))
    assert problem in printed.problem and "throughput" not in printed.numbers


def source(script, **params):
    command = f'. {SOURCE}/{script} && echo "$TB_KEYS $TB_CONNECTIONS"'
    env = variables({"keys": 0, "connections": 0} | params)
    return subprocess.run(
        ["sh", "-c", command],
        cwd=WORKLOADS / "redis",
        env=env,
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize(
    ("params", "keys", "connections"),
    [
        ({}, 100_000, 64),
        ({"arm_vcpus": 4, "pipeline": 100}, 100_000, 256),
        ({"arm_vcpus": 96}, 100_000, 21 * 96),
        ({"arm_vcpus": 2, "value_size": 1 << 20}, 64, 8),
        ({"arm_vcpus": 2, "value_size": 1 << 20, "pipeline": 16}, 64, 2),
        ({"arm_vcpus": 8, "keys": 5, "connections": 3}, 5, 3),
    ],
)
def test_the_load_grows_with_the_arm_and_the_data_stays_small(params, keys, connections):
    assert source("sizes.sh", **params).stdout == f"{keys} {connections}\n"


@pytest.mark.parametrize("params", [{"keys": 10**9}, {"connections": 3000, "pipeline": 1000}])
def test_what_the_arm_cannot_hold_is_refused_before_the_server_starts(params):
    refused = source("serving.sh", value_size=1 << 20, **params)
    assert refused.returncode == 1 and "Give the arms more memory, or lower" in refused.stderr
    assert source("serving.sh").returncode == 0


@pytest.mark.parametrize(
    ("vcpus", "given", "io_threads", "servers"),
    [(4, 0, 1, 4), (8, 0, 3, 2), (1, 0, 2, 1), (4, 1, 1, 1)],
)
def test_valkeys_threads_fill_the_arm(vcpus, given, io_threads, servers):
    env = variables({"arm_vcpus": vcpus, "servers": given, "io_threads": io_threads})
    command = ["sh", "-c", '. ./servers.sh && echo "$servers"']
    assert int(subprocess.check_output(command, cwd=WORKLOADS / "redis", env=env)) == servers


def test_polling_threads_are_refused_unless_each_has_a_cpu():
    env = variables({"servers": 1, "io_threads": os.cpu_count() + 1})
    refused = subprocess.run(
        ["sh", "start.sh"],
        cwd=WORKLOADS / "redis",
        env=env,
        capture_output=True,
        text=True,
        check=False,
    )
    assert refused.returncode == 1 and "Give the arms more vcpus" in refused.stderr
