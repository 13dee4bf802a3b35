"""The recorder as it is handed out, on processes whose counts are known."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from twinbench import recorder
from twinbench.workloads.footprint import read_footprint

# Five children that no sample sees alive fault 2,000 pages each, and a thread makes 50,000 calls.
KNOWN = """
import mmap, os, socket, sys, threading, time
print("ready", flush=True)
sys.stdin.readline()
for _ in range(5):
    if not os.fork():
        memory = mmap.mmap(-1, 2000 * 4096)
        memory[::4096] = bytes(2000)
        os._exit(0)
    os.wait()
threading.Thread(target=lambda: [os.getppid() for _ in range(50_000)]).start()
for _ in range(200):
    time.sleep(0.0001)
os.write(os.open(os.devnull, os.O_WRONLY), bytes(3_000_000))
memory = mmap.mmap(-1, 32 << 20)
memory[::4096] = bytes(8192)
time.sleep(0.4)  # hunter2
"""
# Each kind of call 40,000 times, as a mix, on descriptors of each medium.
MIXED = """
import os, select, socket, subprocess, sys, threading, time
file, (out, into), poll = os.open("hunter2", os.O_RDWR | os.O_CREAT), os.pipe(), select.epoll()
listener = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(listener.getsockname())
server, datagrams = listener.accept()[0], socket.socket(type=socket.SOCK_DGRAM)
datagrams.bind(("127.0.0.1", 0))
print("ready", flush=True)
sys.stdin.readline()
for _ in range(40_000):
    os.write(client.fileno(), bytes(100)), os.read(server.fileno(), 999)
    datagrams.sendto(bytes(200), datagrams.getsockname()), datagrams.recv(999)
    os.write(into, bytes(300)), os.read(out, 999)
    os.write(file, bytes(400)), os.pread(file, 400, 0)
    os.close(os.open("hunter2", os.O_RDONLY)), os.stat("hunter2"), poll.poll(0)
for _ in range(3):
    threading.Thread().start()
for _ in range(7):
    os.waitpid(os.posix_spawn("/bin/sh", ["sh", "-c", "(:); :"], {}), 0)
time.sleep(0.5)
"""
TRACEFS = "{ test -d /sys/kernel/tracing/events || mount -t tracefs nodev /sys/kernel/tracing; }"
PYTHON = [sys.executable, "-I", "-S"]


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return [*PYTHON, shutil.copy(recorder.__file__, "record.py"), "-o", "out.json", "--interval=.1"]


def run(*command):
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def saved(tmp_path):
    return json.loads((tmp_path / "out.json").read_text())


def assert_known_counts(tmp_path):
    footprint = read_footprint("out.json", tmp_path)
    assert 18_192 <= footprint.total("page_faults") < 26_000  # with Python's own
    assert 3_000_000 <= footprint.total("io_bytes") < 5_000_000
    assert footprint.total("context_switches") >= 150
    assert "hunter2" not in (tmp_path / "out.json").read_text()
    return footprint


def until_recording(process):
    return next(line for line in process.stderr if "Recording" in line)


def with_namespaces(setup):
    """A prefix whose mounts and network are the command's own, and vanish with it."""
    prefix = ["unshare", "--mount", "--net", "sh", "-c", f'{setup} && exec "$@"', "sh"]
    if not shutil.which("unshare") or run(*prefix, "true").returncode:
        pytest.skip(f"cannot run in namespaces of its own: {setup}")
    return prefix


def skip_without_the_tracepoint(tmp_path):
    if lack := saved(tmp_path)["missing"].get("system_calls"):
        assert "tracepoint" in lack["why"]
        pytest.skip(lack["why"])


def test_a_command_is_counted_with_its_children_and_only_json_is_printed(script, tmp_path):
    done = run(*script, "--json", "--", *PYTHON, "-c", KNOWN)
    assert json.loads(done.stdout) == saved(tmp_path)
    footprint = assert_known_counts(tmp_path)
    assert max(footprint.series["working_set"]) > 4 << 20
    assert "clear_refs" in done.stderr
    assert "twinbench replay out.json" in done.stderr


def test_a_running_process_is_counted_from_now_until_it_ends(script, tmp_path):
    earlier = "import mmap; mmap.mmap(-1, 20_000 * 4096)[::4096] = bytes(20_000)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*PYTHON, "-c", earlier + KNOWN], **pipes) as target:
        target.stdout.readline()
        command = [*script, "--pid", str(target.pid)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as recording:
            until_recording(recording)
            target.stdin.close()
            assert recording.wait() == 0
    assert_known_counts(tmp_path)


def test_system_calls_are_counted_where_tracefs_is_mounted(script, tmp_path):
    run(*with_namespaces(TRACEFS), *script, "--", *PYTHON, "-c", KNOWN)
    skip_without_the_tracepoint(tmp_path)
    assert 50_200 < assert_known_counts(tmp_path).total("system_calls") < 52_000


def test_each_kind_of_call_is_found_with_its_size_and_an_outsiders_are_not(script, tmp_path):
    prefix = with_namespaces(f"ip link set lo up && {TRACEFS}")
    outsider = "import os, time\nwhile True: os.rename('record.py', 'record.py'); time.sleep(1e-4)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with contextlib.ExitStack() as stack:
        stack.callback(stack.enter_context(subprocess.Popen([*PYTHON, "-c", outsider])).kill)
        target = stack.enter_context(subprocess.Popen([*prefix, *PYTHON, "-c", MIXED], **pipes))
        target.stdout.readline()
        command = [*prefix, *script, "--pid", str(target.pid)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as recording:
            until_recording(recording)
            target.stdin.close()
    skip_without_the_tracepoint(tmp_path)
    calls = saved(tmp_path)["calls"]
    sizes = dict.fromkeys(("open", "stat", "poll"), 0)
    sizes |= {"tcp_send": 100, "tcp_receive": 100, "udp_send": 200, "udp_receive": 200}
    sizes |= {"pipe_write": 300, "pipe_read": 300, "file_write": 400, "file_read": 400}
    for name, size in sizes.items():
        kind = calls["kinds"][name]
        assert kind["calls"] == pytest.approx(40_000, rel=0.35), name
        assert kind["returned"] / kind["calls"] == pytest.approx(size, rel=0.1), name
    assert "rename" not in calls["kinds"]
    assert calls["started"] == {"processes": 14, "threads": 3, "programs": 7}
    assert "hunter2" not in (tmp_path / "out.json").read_text()


def test_the_calls_of_children_that_end_at_once_are_sampled(script, tmp_path):
    loop = "for _ in $(seq 1000); do /bin/true; done"
    run(*with_namespaces(TRACEFS), *script, "--", "sh", "-c", loop)
    skip_without_the_tracepoint(tmp_path)
    calls = saved(tmp_path)["calls"]
    # The CPUs are read one after another, so a start just then can be missed.
    assert calls["started"]["programs"] == pytest.approx(1000, rel=0.03)
    assert calls["kinds"]["map"]["calls"] > 3000  # each one's loader makes about ten
    assert calls["ticks"]["kernel"] > calls["ticks"]["user"] / 4 > 0


@pytest.mark.parametrize("least", [3, 10, 1000, 50_000])
def test_a_sampling_period_shares_no_factor_with_a_short_loop(least):
    periods = {recorder.choose_period(least) for _ in range(50)}
    assert len(periods) > 1 and min(periods) >= least
    assert all(period % length for period in periods for length in range(2, min(period, 300)))


def test_all_network_counts_the_namespaces_packets(script, tmp_path):
    send = (
        "import socket; s = socket.socket(type=socket.SOCK_DGRAM); s.bind(('127.0.0.1', 0));"
        "[(s.sendto(bytes(972), s.getsockname()), s.recv(999)) for _ in range(100)]"
    )
    run(*with_namespaces("ip link set lo up"), *script, "--all-network", "--", *PYTHON, "-c", send)
    series = saved(tmp_path)["series"]
    totals = [sum(series[f"network_{name}"]) for name in ("sent", "received", "packets")]
    assert totals == [100_000, 100_000, 200]


def test_what_is_not_counted_is_null_with_its_cause_and_fix(script, tmp_path):
    done = run(*script, "--skip", "working_set", "--skip", "system_calls", "--", "true")
    footprint = saved(tmp_path)
    assert (footprint["notes"], footprint["calls"]) == ([], None)
    assert footprint["missing"]["calls"]["why"] == "it was skipped"
    for name in ("working_set", "system_calls", "network_sent"):
        assert footprint["series"][name] is None
        assert all(text in done.stdout for text in footprint["missing"][name].values())


def test_a_cgroups_processes_are_followed_in_its_subgroups_too(script, tmp_path):
    with subprocess.Popen(["sleep", "1"]) as one, subprocess.Popen(["sleep", "1"]) as other:
        for folder, process in ((tmp_path / "web", one), (tmp_path / "web/worker", other)):
            folder.mkdir()
            (folder / "cgroup.procs").write_text(f"{process.pid}\n")
        for process in (one, other):
            process.send_signal(signal.SIGSTOP)
        run(*script, "--cgroup", "web", "--seconds", "0.1")
        for process in (one, other):
            process.kill()
    assert saved(tmp_path)["series"]["processes"] == [2]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_recording_and_keeps_it(script, tmp_path, number):
    command = [*script, "--skip=working_set", "--pid", str(os.getpid())]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as recording:
        until_recording(recording)
        recording.send_signal(number)
        assert recording.wait() == 0
    assert 0 < sum(saved(tmp_path)["series"]["seconds"]) < 30


def test_a_command_keeps_the_limit_on_open_files_that_the_recorder_raises(script):
    done = run(
        "sh", "-c", 'ulimit -Sn 300 && exec "$@"', "sh", *script, "--", "sh", "-c", "ulimit -n"
    )
    assert done.stdout.startswith("300\n")


def test_a_failed_command_keeps_its_footprint_and_exits_1(script, tmp_path):
    done = run(*script, "--", "sh", "-c", "exit 7")
    assert (done.returncode, saved(tmp_path)["kind"]) == (1, "footprint")
    assert "status 7" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ([], "give one of"),
        (["--pid", "99999999"], "no process runs there"),
        (["--cgroup", "no/such.service"], "no process runs there"),
        (["--seconds", "nan", "--", "true"], "--seconds"),
        (["--", "./no-such-program"], "no-such-program: No such file"),
        (["-o", "no/folder.json", "--", "touch", "ran"], "choose another with -o"),
    ],
)
def test_bad_input_is_refused_before_anything_happens(script, tmp_path, arguments, told):
    done = run(*script, *arguments)
    assert (done.returncode, [file.name for file in tmp_path.iterdir()]) == (2, ["record.py"])
    assert told in done.stderr


def test_only_a_footprint_is_replaced_without_force_and_the_mode_is_kept(script, tmp_path):
    (file := tmp_path / "out.json").write_text("mine")
    file.chmod(0o600)
    refused = run(*script, "--", "touch", "ran")
    assert (refused.returncode, file.read_text()) == (2, "mine")
    assert "--force" in refused.stderr and not (tmp_path / "ran").exists()
    for options in (["--force"], []):
        assert run(*script, *options, "--", "sleep", "0.2").returncode == 0
    assert (saved(tmp_path)["kind"], file.stat().st_mode & 0o777) == ("footprint", 0o600)
