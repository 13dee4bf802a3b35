"""tb-http-load and the real wrk, against a server on loopback."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import paced_http
from tests.support.native import bake
from tests.support.open_loop import Printed, pause
from twinbench.workloads.parsers import wrk

pytestmark = pytest.mark.skipif(not shutil.which("wrk"), reason="needs wrk")


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    bake("http-load", prefix)
    return prefix / "bin/tb-http-load"


@contextlib.contextmanager
def serving(*pem):
    start = [sys.executable, paced_http.__file__, *pem]
    with subprocess.Popen(start, stdout=subprocess.PIPE, text=True) as server:
        try:
            server.url = f"http{'s' * len(pem)}://127.0.0.1:{int(server.stdout.readline())}"
            yield server
        finally:
            server.kill()


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def load(command, server):
    def load(path, rate, seconds, *options, url=server.url):
        env = os.environ | {"TB_RATE": str(rate), "TB_SECONDS": str(seconds)}
        arguments = [command, *map(str, options), url + path]
        return Printed(subprocess.check_output(arguments, env=env, text=True, timeout=60))

    return load


@pytest.mark.parametrize(
    ("rate", "seconds", "connections", "due"),
    [(100, 1.1, 32, 110), (1, 0.2, 32, 1), (30, 0.1, 32, 3), (501, 1, 300, 501)],
)
def test_every_due_request_is_timed_once(load, rate, seconds, connections, due):
    printed = load("/", rate, seconds, "--connections", connections, "--wait", 30)
    assert (len(printed.answered), printed.unanswered) == (due, [])
    assert printed["requests"] == due + min(rate, connections)
    assert printed["offered"] == rate >= printed["throughput"]
    assert wrk.parse(printed.text).problem is None


def test_a_pause_delays_all_that_fell_due_in_it_and_not_just_the_two_in_flight(load, server):
    with pause(lambda: [server.pid], after=1, seconds=1):
        printed = load("/", 200, 3, "--connections", 2)
    assert printed.due == 600
    assert printed.percentile(99) > 0.9 and printed.percentile(80) > 0.3
    assert printed.percentile(10) < 0.1


def test_a_far_server_that_keeps_up_has_the_offered_throughput(load):
    printed = load("/far", 20, 1.5)
    assert printed.answered[0] > 0.295
    assert printed["throughput"] > 18  # over the whole run it would be 30 / 1.75


@pytest.mark.parametrize("rate", [400, 1_000_000])
def test_overload_is_a_result(load, rate):
    printed = load("/hundred-a-second", rate, 0.5, "--connections", 4, "--wait", 0.5)
    assert printed.due == rate / 2
    assert 0 < printed["throughput"] < 110
    assert printed.unanswered[0] == pytest.approx(0.5, rel=0.03)
    assert printed.unanswered[-1] < 1.01
    assert printed.problem is None and wrk.parse(printed.text).problem is None
    assert len(printed.text) < 8000


def test_a_server_that_never_comes_back_leaves_the_rest_unanswered(load, server):
    with pause(lambda: [server.pid], after=1, seconds=60):
        printed = load("/", 100, 2, "--wait", 0.2)
    assert printed.due == 200 and len(printed.unanswered) > 50
    assert printed["throughput"] < 75
    assert printed.problem is None and wrk.parse(printed.text).problem is None


def test_a_generator_that_stalls_says_so(command, server):
    arguments = [command, "--rate", "50", "--seconds", "2.5", server.url]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as shell:
        children = Path(f"/proc/{shell.pid}/task/{shell.pid}/children")
        with pause(lambda: [int(pid) for pid in children.read_text().split()], 1, 1):
            printed = Printed(shell.communicate(timeout=60)[0])
    assert printed["limited"] == 1


def test_rate_zero_is_a_closed_loop(load):
    printed = load("/hundred-a-second", 0, 1, "--connections", 4)
    assert 20 < printed["throughput"] < 105
    assert printed.due == 0 and "offered" not in printed.numbers


def test_a_server_may_close_after_each_answer(load):
    printed = load("/close", 50, 0.5, "--connections", 4)
    assert (len(printed.answered), printed.problem) == (25, None)


@pytest.mark.parametrize(
    ("path", "problem"), [("/error", "14 of 14 responses"), ("/hang-up", "socket errors")]
)
def test_failures_make_the_trial_invalid(load, path, problem):
    printed = load(path, 40, 0.3, "--connections", 2)
    assert printed.due == 12 and printed.problem.startswith(problem)


def test_tls_ends_without_an_error(load, tmp_path):
    pem = tmp_path / "server.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=test"
    subprocess.run([*make.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    with serving(pem) as secure:
        printed = load("/", 100, 0.5, "--connections", 8, url=secure.url)
    assert (len(printed.answered), printed.problem) == (50, None)


def test_a_script_picks_the_requests_and_keeps_its_hooks(load, server, tmp_path):
    script = tmp_path / "own.lua"
    script.write_text(
        "function setup(thread) count = (count or 0) + 1; thread:set('id', count) end\n"
        "function init() text = wrk.format(nil, '/noted/' .. id) end\n"
        "function request() return text end\n"
        "function done() print('threads=' .. count) end\n"
    )
    printed = load("/", 20, 0.2, "--connections", 2, "--script", script)
    server.kill()
    assert sorted(server.stdout.read().split()) == ["/noted/1"] * 3 + ["/noted/2"] * 3
    assert printed["threads"] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rate", "1.5"], "--rate needs a whole number, not '1.5'"),
        (["--seconds", "0.0"], "--seconds needs a positive number"),
        (["--connections", "0"], "--connections needs a number from 1"),
        (["--script", "missing.lua"], "cannot open missing.lua"),
        (["--threads", "2"], "'--threads' is neither an option nor a URL"),
        (["--wait"], "--wait needs a value"),
    ],
)
def test_mistakes_are_named(command, server, options, message):
    arguments = [command, server.url, "--rate", "5", "--seconds", "1", *options]
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 2 and message in done.stderr
