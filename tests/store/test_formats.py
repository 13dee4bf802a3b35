"""Real runs of each format, which every later release must open whole. Never edit these files.

N-PLAN.sql.xz is the dump of a file of format N, from that shipped plan under emulation. N-PLAN.json
is the result that the release which wrote it gave, less `file`. Two values were replaced wherever
they stood: the host's name by "bench", and the host kernel's command line by "quiet".
"""

import contextlib
import json
import lzma
import sqlite3
from pathlib import Path

import pytest

from tests.support.lasting import assert_still_holds
from twinbench.mitigations.tidy import tidied
from twinbench.report.formats import FORMATS, render
from twinbench.report.result import read_result
from twinbench.store.deltas import find_deltas
from twinbench.store.reader import Run
from twinbench.store.records import Boot
from twinbench.store.schema import FORMAT

FOLDER = Path(__file__).with_name("formats")
NAMES = sorted(path.stem for path in FOLDER.glob("*.json"))
TABLES = {"meta", "files", "attempts", "boots", "consoles", "trials", "deltas", "events"}


@pytest.fixture(params=NAMES)
def name(request):
    return request.param


@pytest.fixture
def rows(name, tmp_path):
    """Restores the file. Returns each table's rows as SQLite alone reads them."""
    with contextlib.closing(sqlite3.connect(tmp_path / "old.db")) as db:
        db.executescript(lzma.decompress((FOLDER / f"{name}.sql.xz").read_bytes()).decode())
        assert db.execute("PRAGMA user_version").fetchone() == (int(name.partition("-")[0]),)
        db.row_factory = sqlite3.Row
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {each: list(map(dict, db.execute(f"SELECT * FROM {each}"))) for (each,) in tables}


@pytest.fixture
def run(rows, tmp_path):
    with Run(tmp_path / "old.db") as run:
        yield run


def test_every_format_so_far_has_a_run_here():
    assert {int(name.partition("-")[0]) for name in NAMES} == set(range(1, FORMAT + 1))


def test_the_tests_below_know_every_table(rows):
    assert rows.keys() == TABLES


def test_its_spec_status_files_and_events_lose_nothing(run, rows):
    meta = {row["key"]: json.loads(row["value"]) for row in rows["meta"]}
    read = {"spec": run.spec, "status": run.status(live=True)}
    assert_still_holds({key: each.model_dump(mode="json") for key, each in read.items()}, meta)
    assert run.files() == {row["name"]: row["content"] for row in rows["files"]}
    assert_still_holds([event._asdict() for event in run.events()], rows["events"])


def test_its_rounds_boots_and_consoles_lose_nothing(run, rows):
    complete = [row["seconds"] for row in rows["attempts"] if row["state"] == "complete"]
    assert run.round_seconds() == complete
    assert run.latest_host() == json.loads(rows["attempts"][-1]["host"])
    assert run.latest_consoles() == {row["guest"]: row["text"] for row in rows["consoles"]}
    boots = [Boot.model_validate_json(row["record"]) for row in rows["boots"]]
    written = [json.loads(row["record"]) for row in rows["boots"]]
    assert_still_holds([boot.model_dump(mode="json") for boot in boots], written)
    assert run.latest_boots() == {boot.arm: boot for boot in boots}


def test_its_trials_lose_nothing(run, rows):
    read = [
        trial._asdict() | {"attempt": attempt["id"]}
        for attempt in rows["attempts"]
        for trial in run.trials(attempt["id"], with_output=True)
    ]
    for row in rows["trials"]:
        row["metrics"] = json.loads(row["metrics"])
        del row["id"]
    assert read
    assert_still_holds(read, rows["trials"])


def test_its_deltas_are_those_that_its_trials_give_today(run, rows):
    stored = run.deltas()
    assert sum(map(len, stored.values())) == len(rows["deltas"])
    for attempt in (row for row in rows["attempts"] if row["state"] == "complete"):
        for key, delta in find_deltas(run.spec, run.trials(attempt["id"]), finished=True).items():
            assert stored[key][attempt["round"]] == pytest.approx(delta)


def test_its_result_has_the_numbers_and_verdicts_that_it_had(run, name):
    now = json.loads(render("json", [read_result(run)]))
    then = json.loads((FOLDER / f"{name}.json").read_text())
    for wording in ("labels", "warnings"):
        del then[wording]
    assert_still_holds(now, then)


@pytest.mark.parametrize("kind", FORMATS)
def test_it_gives_every_kind_of_report(run, kind):
    report = render(kind, [read_result(run)])
    assert all(point.workload in report for point in run.spec.points)


def test_tidying_changes_nothing_that_real_guests_said(run):
    for boot in run.latest_boots().values():
        assert tidied(boot.observation, boot.observation.env) == boot.observation
