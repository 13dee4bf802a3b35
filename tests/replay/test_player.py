"""The workload's own commands, on this machine."""

import contextlib
import os
import platform
import re
import subprocess
import time

import pytest

from tests.support.footprints import write_footprint
from twinbench import paths
from twinbench.plan.reader import read_plan
from twinbench.workloads.expansion import expand
from twinbench.workloads.reading import read_trial

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the loop is x86-64 code")

PLAN = 'arms = {a = {}, b = {}}\nworkloads = [{name = "replay", footprint = "web.json"}]'


@pytest.fixture
def player(tmp_path, monkeypatch):
    """Starts the server on a footprint, and gives a function that runs one trial."""
    monkeypatch.setenv("TWINBENCH_HOME", str(tmp_path))

    def start(**series):
        write_footprint(tmp_path / "web.json", **series)
        expansion = expand(read_plan(PLAN, "plan"), tmp_path, "smoke")
        [point] = expansion.points
        for name, content in expansion.files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content)
        env = os.environ | point.env | {"TB_SCRATCH": str(tmp_path), "TB_SECONDS": "0.05"}
        where = {"shell": True, "cwd": tmp_path / point.folder}
        server = stack.enter_context(
            subprocess.Popen(point.definition.server.start, env=env, **where)
        )
        stack.callback(server.terminate)
        while subprocess.call(point.definition.server.ready, env=env, **where):
            assert server.poll() is None
            time.sleep(0.05)

        def trial(**fixed):
            given = env | {f"TB_{name.upper()}": str(value) for name, value in fixed.items()}
            out = subprocess.check_output(point.definition.trial.run, env=given, text=True, **where)
            reading = read_trial(point.definition, status=0, stdout=out, stderr="", elapsed=1)
            assert reading.problem is None
            return reading.found

        return trial

    with contextlib.ExitStack() as stack:
        yield start


def test_the_loops_bytes_are_its_instructions(tmp_path):
    listing = paths.DATA / "workloads/replay/loop.s"
    subprocess.run(["as", "--64", "-o", tmp_path / "loop.o", listing], check=True)
    subprocess.run(["objcopy", "-Obinary", "-j.text", "loop.o", "loop"], cwd=tmp_path, check=True)
    written = "".join(re.findall(r"(?m)^/\* (\w+)", listing.read_text()))
    assert written == (tmp_path / "loop").read_bytes().hex()


@pytest.mark.parametrize("processes", [1, 4])
def test_each_count_is_played_at_its_recorded_rate(player, processes):
    trial = player(
        processes=processes,
        system_calls=[200_000, 0, 100_000],
        context_switches=[40_000, 0, 20_000],
        page_faults=[0, 30_000, 1000],
        io_calls=[120_000, 0, 60_000],
        io_bytes=[40e6, 0, 20e6],
        network_sent=[5e6, 0, 0],
        network_received=[1e6, 0, 0],
        network_packets=[8000, 0, 0],
    )
    found = trial(span=0.5, walk=10_000)
    for name in ("system_calls", "page_faults", "io_bytes", "network", "working_set"):
        assert found[f"{name}_match"] == pytest.approx(100, abs=3), name
    assert found["context_switches_match"] == pytest.approx(100, abs=20)
    assert "disk_match" not in found


def test_disk_traffic_reaches_the_disk(player, tmp_path):
    if subprocess.check_output(["stat", "-fc%T", tmp_path]).strip() == b"tmpfs":
        pytest.skip("the temporary folder has no disk below it")
    found = player(disk_read=2 << 20, disk_written=1 << 20)(span=1, walk=0)
    assert found["disk_match"] == pytest.approx(100, abs=10)


def test_the_pilot_fills_the_recorded_cpu_time_and_more_work_takes_more(player):
    trial = player()
    pilot = trial()
    assert 60 < pilot["cpu_match"] < 160
    assert trial(span=pilot["span"], walk=4 * pilot["walk"])["cpu"] > 2 * pilot["cpu"]


def test_a_guest_far_too_slow_for_the_footprint_plays_less_of_it_and_says_so(player):
    found = player(system_calls=5e9)()
    assert found["system_calls_match"] == pytest.approx(100, abs=1)
    assert found["cpu_match"] > 5000
    assert found["span"] * found["cpu"] < 250  # ms, of a trial that should take 50
