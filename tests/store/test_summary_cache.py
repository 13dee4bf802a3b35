import contextlib
import json
import sqlite3
import subprocess
import sys

import pytest

from tests.support.runs import MadeUpRun
from twinbench.model.spec import Imported
from twinbench.model.status import Activity
from twinbench.store.catalog import list_runs, run_files
from twinbench.store.summary import summarise


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TWINBENCH_HOME", str(tmp_path))
    return tmp_path / "runs"


@pytest.fixture
def live(folder):
    MadeUpRun(folder / "aaaaaa01.db", host="one").end()
    MadeUpRun(folder / "bbbbbbbb.db", origin=Imported(source="trials.csv")).end()
    MadeUpRun(folder / "cccccccc.db").close()
    with MadeUpRun(folder / "dddddddd.db") as run:
        list_runs()
        yield run


def listed():
    """Twice, since the second listing is the one that remembers."""
    expected = list(map(summarise, run_files()))
    for _ in range(2):
        assert sorted(list_runs(), key=lambda each: each.run) == expected
    return {each.run: each for each in expected}


def test_the_list_follows_a_run_to_its_death(live):
    live.writer.update(activity=Activity(ahead=1))
    assert listed()["dddddddd"].waiting
    live.add_rounds(1)
    assert listed()["dddddddd"].rounds == 1
    live.writer.update(state="paused")
    assert listed()["dddddddd"].state == "paused"
    live.close()
    assert listed()["dddddddd"].state == "interrupted"


@pytest.mark.parametrize(
    "damage",
    [
        "PRAGMA user_version = 99",
        "PRAGMA application_id = 1",
        "PRAGMA user_version = 2",
        "DROP TABLE attempts",
        "INSERT INTO attempts VALUES (9, 9, 'complete', 0, 1, '', '', NULL)",
        "DELETE FROM meta WHERE key = 'status'",
        "UPDATE meta SET value = json_set(value, '$.seed', 'x') WHERE key = 'spec'",
        "UPDATE meta SET value = json_set(value, '$.activity.new', 1) WHERE key = 'status'",
    ],
)
def test_damage_to_a_remembered_run_is_noticed(live, folder, damage):
    for name in ("bbbbbbbb", "dddddddd"):
        with contextlib.closing(sqlite3.connect(folder / f"{name}.db", isolation_level=None)) as db:
            db.execute(damage)
        assert listed()[name].problem


@pytest.mark.parametrize(
    "spoil", [lambda _: "{", lambda _: "7", lambda kept: kept.replace("isolation", "isolatiom")]
)
def test_a_spoilt_memory_changes_nothing(live, folder, spoil):
    memory = folder / ".summaries"
    memory.write_text(spoil(memory.read_text()))
    assert len(listed()) == 4
    assert memory.stat().st_mode & 0o077 == 0


def test_a_memory_that_cannot_be_written_changes_nothing(live, folder):
    (folder / ".summaries").unlink()
    (folder / ".summaries").mkdir()
    assert len(listed()) == 4
    assert list(folder.glob(".summaries.*")) == []


def test_known_runs_are_listed_without_loading_the_reader(live):
    live.add_rounds(1)
    command = [sys.executable, "-X", "importtime", "-m", "twinbench", "runs", "--json"]
    ended = subprocess.run(command, capture_output=True, text=True, check=True)
    assert sum(each["rounds"] for each in json.loads(ended.stdout)["runs"]) == 1
    assert "pydantic" not in ended.stderr
