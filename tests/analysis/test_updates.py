"""A result that builds on an earlier one."""

import contextlib
import sqlite3

import pytest

from tests.support.runs import MadeUpRun
from twinbench.model.status import Fault
from twinbench.store.reader import Run
from twinbench.store.results import read_result


@pytest.fixture
def run(tmp_path):
    with MadeUpRun(tmp_path / "a1b2c3d4.db", effects={"syscall": 0.1}) as run:
        yield run


def crash(run, round_number):
    fault = Fault(time=0, round=round_number, kind="panicked", cause="Oops", arm="on", point=0)
    run.writer.update(faults=(*run.writer.status().faults, fault))


@pytest.mark.parametrize("every", [1, 2, 3, 5])
def test_it_equals_a_fresh_reading_whatever_has_happened(run, every):
    happenings = [
        run.begin_round,
        lambda: run.measure(0, trials=2, problems={"on": "first"}),
        lambda: run.measure(0, trials=2, problems={"on": "second"}),
        lambda: run.measure(1),
        lambda: run.writer.add_event("warning", "It is hot."),
        run.complete_round,
        lambda: run.add_rounds(4),
        lambda: run.begin_round(observed={"on": {"kernel": "7.0"}}),
        lambda: run.measure(2, problems={"off": "third"}),
        lambda: crash(run, 7),
        lambda: run.writer.discard_unfinished("a guest died"),
        lambda: setattr(run, "_round", 5),
        run.begin_round,
        lambda: run.measure(0),
        run.complete_round,
        lambda: run.add_rounds(1),
        lambda: run.writer.add_event("action", "Paused."),
        run.begin_round,
        lambda: run.measure(1, problems={"off": "fourth"}),
        run.close,
        lambda: None,
    ]
    with Run(run.path) as reader:
        result = read_result(reader)
        for number, happen in enumerate(happenings, 1):
            happen()
            if number % every == 0 or number >= len(happenings) - 1:
                result = read_result(reader, result)
                assert result == read_result(reader)
    assert (result.rounds, result.status.state) == (7, "interrupted")


def test_an_earlier_result_stays_as_it_was(run):
    run.add_rounds(2)
    with Run(run.path) as reader:
        earlier, twin = read_result(reader), read_result(reader)
        crash(run, 2)
        run.add_rounds(1)
        assert read_result(reader, earlier).rounds == 3
    assert earlier == twin


def test_an_update_reads_nothing_that_was_read_before(run):
    run.begin_round()
    run.measure(0, problems={"on": "no answer"})
    run.complete_round()
    run.add_rounds(3)
    run.begin_round()
    run.measure(0)
    with Run(run.path) as reader:
        earlier = read_result(reader)
        run.measure(1)
        with_trials = read_result(reader)
        run.complete_round()
        with_round = read_result(reader)

        with contextlib.closing(sqlite3.connect(run.path, isolation_level=None)) as db:
            db.executescript(
                "UPDATE deltas SET arm_mean = 9 WHERE round < 5;"
                "UPDATE attempts SET seconds = 9 WHERE id < 5;"
                "UPDATE boots SET record = '' WHERE attempt < 5;"
                "UPDATE trials SET metrics = '', problem = 'new' WHERE attempt < 5 OR point = 0;"
            )
            assert read_result(reader, earlier) == with_round
        run.writer._db.executescript(
            "DELETE FROM deltas WHERE round = 5;UPDATE attempts SET state = 'running' WHERE id = 5;"
        )
        update = read_result(reader, earlier)
    assert (update.rows, update.warnings) == (with_trials.rows, with_trials.warnings)
