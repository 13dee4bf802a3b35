from pathlib import Path

import pytest

from tests.support.runs import make_spec
from twinbench.errors import InputError
from twinbench.model.status import Budget, Status
from twinbench.store.catalog import find_run, list_runs, new_run_file
from twinbench.store.writer import create_run


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.setenv("TWINBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home" / "runs"


def add(folder, name, year=2020):
    folder.mkdir(parents=True, exist_ok=True)
    spec = make_spec(name, folder)[0].changed(created=f"{year}-01-01T00:00:00+00:00")
    create_run(folder / f"{name}.db", spec, Status(state="running", budget=Budget(rounds=1)), {})
    return folder / f"{name}.db"


def test_a_run_is_found_by_id_prefix_last_or_path(runs):
    newer, older = add(runs, "aa11", 2021), add(runs, "ab22", 2020)
    assert [find_run(name) for name in ("ab22", "ab", "last")] == [older, older, newer]
    assert find_run(str(older.relative_to(Path.cwd()))) == older


def test_an_ambiguous_prefix_lists_its_runs(runs):
    add(runs, "aa11"), add(runs, "ab22")
    with pytest.raises(InputError, match="aa11, ab22"):
        find_run("a")


def test_a_whole_id_is_not_made_ambiguous_by_a_copy(runs):
    original, _ = add(runs, "aa11"), add(runs, "aa11-copy")
    assert find_run("aa11") == original


@pytest.mark.parametrize("name", ["zz", "", "*", ".", "home", pytest.param("x" * 300, id="long")])
def test_a_name_that_is_no_run_points_to_the_list(runs, name):
    add(runs, "aa11")
    with pytest.raises(InputError, match="no run or file") as caught:
        find_run(name)
    assert "twinbench runs" in caught.value.hint


def test_last_on_a_new_machine_says_how_to_start():
    with pytest.raises(InputError, match="no runs yet") as caught:
        find_run("last")
    assert "twinbench run " in caught.value.hint


def test_the_list_is_newest_first_and_survives_a_damaged_file(runs):
    add(runs, "aa11", 2020), add(runs, "bb22", 2021)
    (runs / "cc33.db").write_text("not a database " * 20)
    listed = list_runs()
    states = [(each.run, each.state) for each in listed]
    assert states == [("cc33", None), ("bb22", "interrupted"), ("aa11", "interrupted")]
    assert "damaged" in listed[0].problem


def test_new_runs_get_names_of_their_own_under_the_home(runs):
    first, second = new_run_file(), new_run_file()
    assert first != second
    assert first.parent == runs
