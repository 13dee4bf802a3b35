"""Real runs of each format, which every later release must open whole. Never edit these files.

N-PLAN.sql.xz is the dump of a file of format N, from that shipped plan under emulation; 4-profile
is that of `explain`. N-PLAN.json is the result that the release which wrote it gave, less `file`.
Two values were replaced wherever they stood: the host's name by "bench", and the host kernel's
command line by "quiet". From format 3 on, the checksums of those rows were renewed.
"""

import contextlib
import json
import lzma
import sqlite3
import statistics
import zlib
from pathlib import Path

import pytest

from tests.support.lasting import assert_still_holds
from twinbench.analysis.deltas import find_deltas
from twinbench.errors import StoreError
from twinbench.mitigations.exposure import LEFT_TO_HOSTS
from twinbench.model.records import Boot
from twinbench.report.formats import FORMATS, render
from twinbench.store.meta_json import write_spec
from twinbench.store.reader import Run
from twinbench.store.results import read_result
from twinbench.store.schema import FORMAT
from twinbench.store.writer import RunWriter
from twinbench.verify.tidy import tidied

FOLDER = Path(__file__).with_name("formats")
NAMES = sorted(path.stem for path in FOLDER.glob("*.json"))
TABLES = {"meta", "files", "attempts", "boots", "consoles", "trials", "deltas", "events"}
JUDGED = {"control_value", "arm_value", "change_pct", "low_pct", "high_pct", "verdict", "settled"}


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
    assert {name.removesuffix("_checksums") for name in rows} - {"attachments"} == TABLES


@pytest.mark.parametrize("name", [name for name in NAMES if name > "4"])
def test_its_settings_and_profiles_lose_nothing(run, rows):
    assert {row["kind"] for row in rows["attachments"]} == {"settings", "profile"}
    for row in rows["attachments"]:
        read = run.arm_settings(row["arm"])
        if row["kind"] == "profile":
            read = run.profiles(row["attempt"])[row["point"], row["arm"]]
        assert_still_holds(read.model_dump(), json.loads(zlib.decompress(row["content"])))


def test_its_spec_status_files_and_events_lose_nothing(run, rows):
    meta = {row["key"]: json.loads(row["value"]) for row in rows["meta"]}
    meta.pop("format", None)
    read = {"spec": write_spec(run.spec), "status": run.status(live=True).model_dump_json()}
    assert_still_holds({key: json.loads(each) for key, each in read.items()}, meta)
    assert run.files() == {row["name"]: row["content"] for row in rows["files"]}
    assert_still_holds([event._asdict() for event in run.events()], rows["events"])


def test_its_rounds_boots_and_consoles_lose_nothing(run, rows):
    complete = [row["seconds"] for row in rows["attempts"] if row["state"] == "complete"]
    assert run.round_seconds() == complete
    assert run.latest_host().model_dump(mode="json") == json.loads(rows["attempts"][-1]["host"])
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
    stored = run.stored_deltas()
    assert sum(map(len, stored.values())) == len(rows["deltas"])
    for attempt in (row for row in rows["attempts"] if row["state"] == "complete"):
        for key, delta in find_deltas(run.spec, run.trials(attempt["id"]), finished=True).items():
            assert stored[key][attempt["round"]] == delta


def test_its_result_is_what_it_was_but_for_what_is_judged_anew(run, name):
    now = json.loads(render("json", [read_result(run)]))
    then = json.loads((FOLDER / f"{name}.json").read_text())
    for wording in ("labels", "warnings", "finding", "grounds"):
        then.pop(wording, None)
    for why in then.get("why", ()):
        del why["cause"]
    for flaw in (each for arm in then["arms"] for each in arm.get("exposure", ())):
        if flaw["key"] in LEFT_TO_HOSTS:  # earlier releases took the guest's word for these
            del flaw["protection"]
    if name.startswith("1-"):  # its release judged trimmed means
        assert_still_holds(unjudged(now), unjudged(then))
    else:
        assert_still_holds(now, then)


def unjudged(value, key=None):
    """With None for every figure that comes from the method. The keys remain."""
    if isinstance(value, dict):
        return {key: unjudged(each, key) for key, each in value.items()}
    if isinstance(value, list):
        return [unjudged(each) for each in value]
    return None if key in JUDGED else value


def test_its_figures_are_the_plain_means_of_its_trials(run, rows):
    complete = {row["id"] for row in rows["attempts"] if row["state"] == "complete"}
    counted = [row for row in rows["trials"] if row["attempt"] in complete and not row["warmup"]]
    for row in (row for row in read_result(run).primary_rows if not row.set_aside):
        control, arm = (
            statistics.fmean(
                json.loads(trial["metrics"])[row.metric.name]
                for trial in counted
                if (trial["point"], trial["arm"]) == (row.point.index, name)
            )
            for name in (row.comparison.control, row.comparison.arm)
        )
        assert (*row.means, row.judgement.change) == pytest.approx(
            (control, arm, arm / control - 1)
        )


def test_reading_leaves_its_file_alone_and_writing_brings_it_up_to_date(rows, tmp_path):
    path = tmp_path / "old.db"
    content = path.read_bytes()
    with Run(path) as run:
        before = render("json", [read_result(run)])
    assert path.read_bytes() == content
    RunWriter(path).close()
    with contextlib.closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (FORMAT,)
        assert db.execute("SELECT count(*) FROM trials").fetchone() == (len(rows["trials"]),)
    with Run(path) as run:
        run.check_integrity()
        assert render("json", [read_result(run)]) == before


def test_a_viewer_goes_on_while_its_file_is_converted(run):
    before = read_result(run)
    with RunWriter(run.path) as writer:
        writer.add_event("note", "It goes on.")
    after = read_result(run, before)
    assert (after.rows, after.events[-1].text) == (before.rows, "It goes on.")


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE trials SET metrics = json_set(metrics, '$.time', 1 + metrics ->> 'time')"
        " WHERE id = (SELECT min(id) FROM trials WHERE NOT warmup)",
        "UPDATE trials SET point = 64 WHERE id = 9",
        "UPDATE trials SET arm = 'mff' WHERE id = 9",
        "DELETE FROM deltas WHERE round = 1",
        "UPDATE attempts SET state = 'running' WHERE round = 1",
        "UPDATE meta SET value = json_set(value, '$.famimy', 1) WHERE key = 'spec'",
        "PRAGMA user_version = 6",
    ],
)
def test_damage_is_noticed_and_not_converted(name, rows, tmp_path, damage):
    path = tmp_path / "old.db"
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript(damage)
    content = path.read_bytes()
    with pytest.raises(StoreError, match="is damaged"), Run(path) as run:
        read_result(run)
        run.trials(1)
    with pytest.raises(StoreError, match="is damaged"), RunWriter(path) as writer:
        writer.check_integrity()
    assert path.read_bytes() == content


@pytest.mark.parametrize("name", ["2-demo"])
def test_a_changed_mean_is_noticed_without_reading_the_trials(rows, tmp_path, monkeypatch):
    monkeypatch.setattr("twinbench.store.older.FEW_TRIALS", 0)
    with contextlib.closing(sqlite3.connect(tmp_path / "old.db")) as db:
        db.executescript("UPDATE deltas SET arm_mean = arm_mean / 16 WHERE round = 1")
    with pytest.raises(StoreError, match="is damaged"), Run(tmp_path / "old.db") as run:
        read_result(run)


@pytest.mark.parametrize("kind", FORMATS)
def test_it_gives_every_kind_of_report(run, kind):
    report = render(kind, [read_result(run)])
    assert all(point.workload in report for point in run.spec.points)


def test_tidying_changes_nothing_that_real_guests_said(run):
    for boot in run.latest_boots().values():
        assert tidied(boot.observation, boot.observation.env) == boot.observation
