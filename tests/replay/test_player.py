"""The workload's own commands, on this machine."""

import contextlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.footprints import write_footprint
from twinbench import paths, recorder
from twinbench.plan.reader import read_plan
from twinbench.workloads.expansion import expand
from twinbench.workloads.reading import read_trial

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the loop is x86-64 code")

PLAN = 'arms = {a = {}, b = {}}\nworkloads = [{name = "replay", footprint = "web.json"}]'


class Replay:
    """The workload's services on a footprint. Calling it runs one trial."""

    def __init__(self, folder, stack):
        expansion = expand(read_plan(PLAN, "plan"), folder, "smoke")
        [point] = expansion.points
        for name, content in expansion.files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)
        self.definition, self._where = point.definition, folder / point.folder
        self._env = os.environ | point.env | {"TB_SCRATCH": str(folder), "TB_SECONDS": "0.05"}
        self._env |= {"TB_DRIVER_ADDRESS": "127.0.0.1"}
        self._prefix = self._isolate(stack) if self.definition.backend else []
        if self.definition.backend:
            self.peer = self._start(self.definition.backend, stack)
        self.server = self._start(self.definition.server, stack)

    def __call__(self, **work):
        reading = self.read(**work)
        assert reading.problem is None
        return reading.found

    def read(self, **work):
        """Without any work, it is a pilot."""
        work = work and {"walk": 0, "hand_overs": 0, "bulk": 0} | work
        env = self._env | {f"TB_{name.upper()}": str(value) for name, value in work.items()}
        command = self.definition.trial.run
        out = subprocess.check_output(command, shell=True, env=env, text=True, cwd=self._where)
        return read_trial(self.definition, status=0, stdout=out, stderr="", elapsed=1)

    def _isolate(self, stack):
        """The peer's port is fixed, so each test gives it a network of its own."""
        command = ["unshare", "-rn", "sh", "-c", "ip link set lo up && echo && exec cat"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = stack.enter_context(subprocess.Popen(command, **pipes))
        if not holder.stdout.readline():
            pytest.skip("cannot make a network namespace")
        return ["nsenter", "-U", "-n", "--preserve-credentials", "-t", str(holder.pid)]

    def _start(self, service, stack):
        where = {"env": self._env, "cwd": self._where}
        command = [*self._prefix, "sh", "-c", service.start]
        process = stack.enter_context(subprocess.Popen(command, **where))
        stack.callback(process.terminate)
        while subprocess.call(service.ready, shell=True, **where):
            assert process.poll() is None
            time.sleep(0.05)
        return process


@pytest.fixture
def player(tmp_path, monkeypatch):
    monkeypatch.setenv("TWINBENCH_HOME", str(tmp_path))

    def start(file=None, **content):
        made = tmp_path / "web.json"
        shutil.copy(file, made) if file else write_footprint(made, **content)
        return Replay(tmp_path, stack)

    with contextlib.ExitStack() as stack:
        yield start


@pytest.mark.parametrize("name", ["loop.s", "program.s"])
def test_a_listings_bytes_are_its_instructions(tmp_path, name):
    listing = paths.DATA / "workloads/replay" / name
    subprocess.run(["as", "--64", "-o", tmp_path / "loop.o", listing], check=True)
    subprocess.run(["objcopy", "-Obinary", "-j.text", "loop.o", "loop"], cwd=tmp_path, check=True)
    written = "".join(re.findall(r"(?m)^/\* (\w+)", listing.read_text()))
    assert written == (tmp_path / "loop").read_bytes().hex()


@pytest.mark.parametrize(("processes", "waits"), [(1, "futex"), (4, "futex"), (4, "pipe_read")])
def test_each_count_is_played_at_its_recorded_rate(player, processes, waits):
    trial = player(
        processes=processes,
        system_calls=[200_000, 0, 100_000],
        context_switches=[40_000, 0, 20_000],
        page_faults=[0, 30_000, 1000],
        kinds={waits: (40_000, 0), "file_read": (10_000, 20e6), "file_write": (5000, 1e6)},
    )
    found = trial(span=0.5, walk=10_000, hand_overs=10_000)
    for name in ("system_calls", "page_faults", "io_bytes", "working_set"):
        assert found[f"{name}_match"] == pytest.approx(100, abs=3), name
    assert found["context_switches_match"] == pytest.approx(100, abs=20)
    assert "disk_match" not in found and trial.definition.backend is None


def test_a_recording_of_the_replay_finds_the_footprints_kinds(player, tmp_path):
    if os.geteuid():
        pytest.skip("only root can sample calls")
    once = ("poll_change", "not_ready", "futex", "open", "stat", "rename", "map", "protect")
    kinds = dict.fromkeys(once, (4000, 0)) | {"poll": (4000, 4000), "connect": (2000, 0)}
    kinds |= {"pipe_read": (4000, 4e5), "pipe_write": (4000, 4e5), "file_read": (4000, 8e6)}
    kinds |= {"udp_receive_batch": (2000, 8000), "udp_send_batch": (2000, 8000)}
    started = {"processes": 30, "programs": 20, "threads": 5}
    trial = player(system_calls=70_000, page_faults=5000, kinds=kinds, started=started)
    mount = "test -d /sys/kernel/tracing/events || mount -t tracefs nodev /sys/kernel/tracing"
    command = ["unshare", "-m", "sh", "-c", f'{mount}; exec "$@"', "sh", sys.executable, "-I"]
    command += [recorder.__file__, "--json", "-o/dev/null", "--pid", str(trial.server.pid)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as recording:
        assert any("Recording" in line for line in recording.stderr)
        played = trial(span=3)
        recording.terminate()
        seen = json.loads(recording.stdout.read())
    if not seen["calls"]:
        pytest.skip(seen["missing"]["calls"]["why"])
    assert seen["calls"]["started"] == {name: 3 * count for name, count in started.items()}
    for name, (count, _) in kinds.items():
        assert seen["calls"]["kinds"][name]["calls"] == pytest.approx(3 * count, rel=0.35), name
    # The loop's own count of calls is the kernel's.
    made = played["system_calls_match"] / 100 * 3 * 70_000
    assert sum(seen["series"]["system_calls"]) == pytest.approx(made, rel=0.01)


@pytest.mark.parametrize(
    "kinds",
    [
        {"tcp_receive": (3000, 1e5), "tcp_send": (3000, 3e5), "poll": (100, 3000)},
        {"tcp_receive": (3000, 3e6)},
        {"tcp_receive": (40, 20e6), "tcp_send": (30, 60e6)},
        {"tcp_send": (3000, 3e6), "udp_send": (3000, 3e5)},
        {"udp_receive_batch": (100, 3000), "udp_send": (1000, 1e6)},
        {"udp_receive": (700, 7e5), "udp_send_batch": (20, 3000)},
    ],
)
def test_traffic_of_any_shape_reaches_the_peer_in_every_trial(player, kinds):
    trial = player(kinds=kinds, system_calls=[9000, 100, 20_000])
    for span in (1, 0.3):
        assert trial(span=span)["network_match"] == pytest.approx(100, abs=8)
    assert trial(span=0.001)["cpu"] > 0


def test_a_peer_that_is_gone_voids_the_trial_and_not_the_player(player):
    trial = player(kinds={"tcp_send": (100, 1000)})
    trial.peer.terminate()
    trial.peer.wait()
    assert "traffic with the driver broke off" in trial.read(span=1).problem
    assert trial.server.poll() is None


@pytest.mark.parametrize(
    ("kinds", "programs", "faults"), [({}, 0, 10), ({}, 200, 25), ({"fork": (200, 0)}, 200, 400)]
)
def test_new_processes_bring_their_own_faults_and_no_more(player, kinds, programs, faults):
    started = {"processes": 200, "programs": programs}
    trial = player(kinds=kinds, started=started, page_faults=200 * faults, working_set=16 << 20)
    assert trial(span=1, walk=50_000)["page_faults_match"] == pytest.approx(100, abs=15)


def test_a_count_that_rounding_could_lose_has_no_match_to_void_a_verdict(player):
    found = player(page_faults=7, kinds={"map": (2, 0)}, context_switches=5)(span=0.4)
    assert not {"page_faults_match", "context_switches_match"} & found.keys()


def test_a_footprint_of_format_1_is_played(player):
    found = player(Path(__file__).with_name("formats") / "1.json")(span=0.2, walk=100_000)
    for name in ("system_calls", "page_faults", "io_bytes", "network"):
        assert found[f"{name}_match"] == pytest.approx(100, abs=3), name


def test_disk_traffic_reaches_the_disk(player, tmp_path):
    if subprocess.check_output(["stat", "-fc%T", tmp_path]).strip() == b"tmpfs":
        pytest.skip("the temporary folder has no disk below it")
    kinds = {"file_read": (32, 2 << 20), "file_write": (50, 1 << 20), "sync": (10, 0)}
    found = player(disk_read=2 << 20, disk_written=1 << 20, kinds=kinds)(span=1)
    assert found["disk_match"] == pytest.approx(100, abs=10)


def test_the_pilot_fills_the_recorded_cpu_time_and_more_work_takes_more(player):
    trial = player()
    pilot = trial()
    assert 60 < pilot["cpu_match"] < 160
    assert trial(span=pilot["span"], walk=6 * pilot["walk"])["cpu"] > 2 * pilot["cpu"]


@pytest.mark.parametrize("kinds", [{"stat": (100, 0)}, {"map": (100, 0)}, {"connect": (100, 0)}])
def test_kernel_time_that_no_kind_explains_is_played_in_the_kernel_and_is_told_apart(player, kinds):
    found = player(kinds=kinds, user_cpu=0.1, system_cpu=0.9, system_calls=1000)()
    assert 50 < found["system_cpu_match"] < 200
    assert found["kinds_cpu_match"] < 25


def test_the_pilot_adds_the_switches_that_the_calls_do_not_bring(player):
    found = player(context_switches=20_000, system_calls=50_000)()
    assert found["context_switches_match"] == pytest.approx(100, abs=20)
    assert found["system_calls_match"] == pytest.approx(100, abs=15)


def test_a_guest_far_too_slow_for_the_footprint_plays_less_of_it_and_says_so(player):
    found = player(system_calls=5e9)()
    assert found["system_calls_match"] == pytest.approx(100, abs=1)
    assert found["cpu_match"] > 5000
    assert found["span"] * found["cpu"] < 250  # ms, of a trial that should take 50
