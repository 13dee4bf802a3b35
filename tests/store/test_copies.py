"""A run's file without its log and its lock, as `cp` leaves it or as twinbench copies it."""

import multiprocessing
import os
import shutil
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from twinbench.errors import StoreError
from twinbench.execution.orders import record_order
from twinbench.model.records import Trial
from twinbench.model.requests import Order
from twinbench.report.formats import render
from twinbench.store.copying import copy_run
from twinbench.store.reader import Run
from twinbench.store.results import read_result

NOBODY = 65534


@pytest.fixture
def elsewhere():
    """A folder that any user can reach, unlike pytest's own."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def everything(path):
    with Run(path) as run:
        trials = [run.trials(attempt, with_output=True) for attempt in (1, 2)]
        status = run.status(live=False)
        return run.spec, status, run.deltas(), run.events(), run.latest_boots(), trials


def report(path):
    with Run(path) as run:
        return render("text", [read_result(run)])


def give_up_root():
    if os.geteuid() == 0:  # whom no permission stops
        os.setuid(NOBODY)


@pytest.mark.parametrize("state", ["finished", "stopped", "paused", "killed"])
def test_the_file_alone_holds_everything_even_while_a_viewer_has_it_open(live, elsewhere, state):
    with Run(live.path):  # the last to close would fold the log into the file
        live.add_rounds(2)
        live.writer.update(dropped={2: "it failed"})
        record_order(live.writer, Order("skip", workload="syscall"))
        live.writer.add_event("warning", "The host is hot.")
        live.close() if state == "killed" else live.end(state)
        copy = Path(shutil.copy(live.path, elsewhere))
        assert everything(copy) == everything(live.path)


def test_a_long_round_beside_a_viewer_never_leaves_the_file_half_written(live, elsewhere):
    trial = Trial(0, "on", 0, False, 0, 1, {"time": 1}, output="x" * 32_000)
    live.add_rounds(1)
    live.begin_round()
    live.writer.set_console(2, "on", "x" * 64_000)
    with Run(live.path) as viewer, viewer.snapshot():
        viewer.status()
        for _ in range(150):
            live.writer.add_trial(2, trial)
    with Run(Path(shutil.copy(live.path, elsewhere))) as run:
        assert run._query("PRAGMA integrity_check") == [("ok",)]
        assert len(run.round_seconds()) == 1


def test_the_log_of_a_long_round_does_not_grow_without_end(live):
    live.begin_round()
    for _ in range(1000):
        live.writer.add_trial(1, Trial(0, "on", 0, False, 0, 1, {"time": 1}))
    assert Path(f"{live.path}-wal").stat().st_size < 4 << 20


def test_a_viewer_that_is_stuck_holds_the_runner_up_only_once_a_round(live):
    live.writer._query("PRAGMA busy_timeout = 200")
    with Run(live.path) as viewer, viewer.snapshot():
        viewer.status()
        started = time.monotonic()
        for number in range(50):
            live.writer.add_event("note", str(number))
        assert time.monotonic() - started < 5


@pytest.mark.parametrize("suffixes", [[""], ["", "-wal"], ["", "-wal", "-shm"]], ids="+".join)
def test_a_copy_in_a_read_only_folder_reports(live, elsewhere, suffixes):
    live.add_rounds(2)
    live.begin_round()
    for suffix in suffixes:
        Path(shutil.copy(f"{live.path}{suffix}", elsewhere)).chmod(0o444)
    elsewhere.chmod(0o555)
    live.close()
    expected = report(live.path)  # and all that it imports is loaded while that is allowed
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), give_up_root) as user:
        assert user.submit(report, elsewhere / live.path.name).result() == expected
    assert len(list(elsewhere.iterdir())) == len(suffixes)


def test_twinbenchs_own_copy_has_even_the_round_under_way(live, elsewhere):
    live.add_rounds(1)
    live.begin_round()
    live.measure(0)
    assert copy_run(live.path, elsewhere / "copy") == 1
    assert [path.name for path in elsewhere.iterdir()] == ["copy"]
    assert everything(elsewhere / "copy") == everything(live.path)


def test_copies_and_readings_made_while_a_runner_writes_are_whole(live, elsewhere):
    runner, rounds = threading.Thread(target=live.add_rounds, args=[40]), []
    runner.start()
    with Run(live.path) as viewer:
        while runner.is_alive():
            rounds.append(copy_run(live.path, elsewhere / "copy"))
            for _ in range(50):  # outside a snapshot, a row and its checksum must still agree
                viewer.trials(viewer.last_id("attempts"))
                viewer.status()
    assert len(set(rounds)) > 1 and rounds == sorted(rounds)
    assert len(live.writer.rounds()) == 40


def test_a_damaged_run_does_not_replace_its_earlier_copy(finished, elsewhere):
    copy_run(finished, copy := elsewhere / "copy")
    before = copy.read_bytes()
    finished.write_bytes(finished.read_bytes().replace(b'{"time": 1', b'{"time": 3'))
    with pytest.raises(StoreError, match=f"{finished} is damaged"):
        copy_run(finished, copy)
    assert (list(elsewhere.iterdir()), copy.read_bytes()) == ([copy], before)
