import contextlib
import shutil
import sqlite3

import pytest

from twinbench.errors import StoreError
from twinbench.store.reader import Run
from twinbench.store.results import read_result
from twinbench.store.schema import FORMAT
from twinbench.store.writer import RunWriter


def change(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript(sql)


def write(path, sql):
    """With checksums that are right, as a release of twinbench would."""
    with RunWriter(path) as writer:
        writer._db.executescript(sql)


def refusal(path):
    with pytest.raises(StoreError) as caught, Run(path) as run:
        read_result(run)
        run.trials(1)
    assert str(path) in caught.value.message
    assert caught.value.hint
    return caught.value


def test_a_copy_of_a_live_file_alone_has_every_complete_round(live, tmp_path_factory):
    live.add_rounds(2)
    live.begin_round()
    live.measure(0)
    copy = tmp_path_factory.mktemp("elsewhere") / live.path.name
    shutil.copy(live.path, copy)
    with Run(copy) as run:
        assert (run.spec, run.deltas()) == (live.spec, live.writer.deltas())
        assert run.status().state == "interrupted"


def test_a_copy_of_a_finished_file_alone_opens_and_reading_leaves_no_litter(finished, tmp_path):
    copy = tmp_path / "elsewhere" / "renamed"
    copy.parent.mkdir()
    shutil.copy(finished, copy)
    with Run(copy) as run:
        result = read_result(run)
    assert (result.spec.id, result.status.state, result.rounds) == ("a1b2c3d4", "finished", 2)
    assert list(copy.parent.iterdir()) == [copy]
    assert copy.read_bytes() == finished.read_bytes()


def test_a_file_on_read_only_media_opens_without_a_log(finished, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions would not stop root
    with Run(finished) as run:
        assert len(run.round_seconds()) == 2
        assert list(finished.parent.glob("*-wal")) == []


def test_a_missing_file_is_not_created(tmp_path):
    refusal(tmp_path / "none.db")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("content", [b"", b"round,arm,workload,metric,value\n" * 50])
def test_another_kind_of_file_is_refused_and_left_alone(tmp_path, content):
    path = tmp_path / "other.db"
    path.write_bytes(content)
    refusal(path)
    assert path.read_bytes() == content


def test_another_programs_database_is_refused(tmp_path):
    change(tmp_path / "other.db", "CREATE TABLE meta (key, value)")
    assert "not a run's file" in refusal(tmp_path / "other.db").message


def test_a_newer_format_asks_for_a_newer_twinbench(finished):
    write(
        finished,
        f"PRAGMA user_version = {FORMAT + 1};"
        f"UPDATE meta SET value = {FORMAT + 1} WHERE key = 'format'",
    )
    assert "newer twinbench" in refusal(finished).hint


@pytest.mark.parametrize("place", ["$.later", "$.points[0].definition.later"])
def test_a_field_from_a_later_release_is_not_taken_for_damage(finished, place):
    write(finished, f"UPDATE meta SET value = json_set(value, '{place}', 1) WHERE key = 'spec'")
    assert "newer twinbench" in refusal(finished).hint


def test_a_file_cut_short_is_damaged(finished):
    finished.write_bytes(finished.read_bytes()[: finished.stat().st_size // 2])
    assert "damaged" in refusal(finished).message


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM meta WHERE key = 'spec'",
        "UPDATE meta SET value = '{}' WHERE key = 'spec'",
        "UPDATE meta SET value = '{' WHERE key = 'status'",
        "UPDATE boots SET record = '{'",
        "UPDATE attempts SET host = '{'",
        "UPDATE trials SET metrics = '{'",
        "UPDATE trials SET steal = 0.5 WHERE id = 7",
        "UPDATE trials SET problem = 'none' WHERE id = 200",
        "UPDATE deltas SET arm_mean = arm_mean * 2 WHERE round = 2 AND point = 0",
        "UPDATE meta SET value = json_set(value, '$.family', 4) WHERE key = 'spec'",
        "UPDATE attempts SET state = 'discarded' WHERE id = 2",
        "UPDATE attempts SET seconds = 31 WHERE id = 1",
        "DELETE FROM deltas WHERE round = 2",
        "DELETE FROM attempts WHERE id = 2",
        "DELETE FROM boots WHERE attempt = 2",
        "DELETE FROM trials WHERE id = 1",
        "INSERT INTO events VALUES (1, 0, 'note', 'Nobody wrote this.')",
        *(f"PRAGMA user_version = {number}" for number in (0, 1, 2, 7, -1)),
    ],
)
def test_a_damaged_record_is_explained(finished, sql):
    change(finished, sql)
    assert "damaged" in refusal(finished).message


@pytest.mark.parametrize(
    "end", [lambda run: run.complete_round(), lambda run: run.writer.discard_unfinished("a stop")]
)
def test_a_runner_does_not_vouch_for_a_row_that_was_damaged_under_it(live, end):
    live.begin_round()
    live.measure(0)
    change(live.path, "UPDATE attempts SET round = 3")
    with pytest.raises(StoreError, match="is damaged"):
        end(live)
