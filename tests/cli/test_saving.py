"""What `-o` and `copy` do to a file that is already there."""

import json
import os
import shutil
import stat

import pytest

from tests.support.runs import PAIR, MadeUpRun
from twinbench.model.spec import Imported
from twinbench.report.formats import FORMATS


@pytest.fixture(autouse=True)
def run_file(tmp_path):
    with MadeUpRun(tmp_path / "home/runs/a1b2c3d4.db") as run:
        run.add_rounds(2)
        run.end()
    return run.path


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("names", [["a1b2"], ["a1b2", "ffff"], ["ffff"]], ids="+".join)
def test_a_report_replaces_an_earlier_one_and_keeps_its_mode(twinbench, tmp_path, kind, names):
    plan = PAIR.replace("isolation", "isolation, as our hosts in the new room have it, " * 3)
    MadeUpRun(tmp_path / "home/runs/ffffffff.db", plan, origin=Imported(source="trials.csv")).end()
    assert twinbench("report", *names, "--format", kind, "-o", "r").status == 0
    (tmp_path / "r").chmod(0o640)
    assert twinbench("report", "a1b2", "--json", "-o", "r").status == 0
    assert json.loads((tmp_path / "r").read_text())["run"] == "a1b2c3d4"
    assert mode(tmp_path / "r") == 0o640


@pytest.mark.parametrize(
    "content",
    [
        b"# Notes\n\nWhat we saw:\nRun a1b2c3d4: finished, 2 rounds\n",
        b"round,arm,workload,metric,value\n1,a,job,time,3\n",
        b'{"format":1,"kind":"footprint"}\n',
        b'<!DOCTYPE html>\n<html lang="en">',
        b'<?xml version="1.0"?>\n<testsuites name="pytest">',
        bytes(range(256)),
    ],
)
def test_another_file_is_replaced_only_by_force(twinbench, tmp_path, content):
    (tmp_path / "mine").write_bytes(content)
    ended = twinbench("report", "last", "-o", "mine")
    assert (ended.status, (tmp_path / "mine").read_bytes()) == (2, content)
    assert "--force" in ended.err
    assert twinbench("report", "last", "-o", "mine", "--force").status == 0
    assert (tmp_path / "mine").read_text().startswith("What does")


@pytest.mark.parametrize("name", ["plan", "unsound.toml", "renamed", "link", "home/runs/cut.db"])
def test_not_even_force_replaces_a_plan_or_a_run(twinbench, tmp_path, run_file, name):
    (tmp_path / "plan").write_text(PAIR, encoding="utf-16")
    (tmp_path / "unsound.toml").write_text("arms = [")
    shutil.copy(run_file, tmp_path / "renamed")
    (tmp_path / "link").symlink_to(run_file)
    (tmp_path / "home/runs/cut.db").write_text("SQLite")
    before = (tmp_path / name).read_bytes()
    ended = twinbench("report", "a1b2", "-o", name, "--force")
    assert (ended.status, (tmp_path / name).read_bytes()) == (2, before)
    assert "no report replaces" in ended.err


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_stays_and_its_file_gets_the_report(twinbench, tmp_path, exists):
    (tmp_path / "latest").symlink_to("real")
    if exists:
        (tmp_path / "real").touch()  # as mktemp leaves it
    assert twinbench("report", "last", "-o", "latest").status == 0
    assert (tmp_path / "latest").is_symlink()
    assert (tmp_path / "real").read_text().startswith("What does")


def test_a_pipe_and_a_descriptor_are_written_into(twinbench, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        assert twinbench("report", "last", "-o", "pipe").status == 0
        assert pipe.read().startswith("What does")
    with (tmp_path / "log").open("a") as log:
        print("Earlier", file=log, flush=True)
        assert twinbench("report", "last", "-o", f"/dev/fd/{log.fileno()}").status == 0
    assert (tmp_path / "log").read_text().startswith("Earlier\nWhat does")


@pytest.mark.parametrize(
    ("options", "status"),
    [
        (["--format", "csv"], 2),
        (["-o", "r.html"], 2),
        (["-o", "r.txt"], 2),
        (["--format", "JSON"], 0),
        (["-o", "r.json"], 0),
        (["-o", "r.out"], 0),
        (["-o", "r.txt", "--format", "json"], 0),
    ],
)
def test_json_goes_with_no_other_format(twinbench, tmp_path, options, status):
    ended = twinbench("report", "last", "--json", *options)
    written = "".join(path.read_text() for path in tmp_path.glob("r.*")) + ended.out
    assert (ended.status, written[:1]) == (status, "" if status else "{")


def test_a_copy_is_one_private_file_with_the_same_result(twinbench, tmp_path):
    (folder := tmp_path / "kept").mkdir()
    copy = folder / "a1b2c3d4.db"
    told = twinbench("copy", "last", "kept", "--json").json
    assert told == {"format": 1, "run": "a1b2c3d4", "file": str(copy), "rounds": 2}
    assert (list(folder.iterdir()), mode(copy)) == ([copy], 0o600)
    assert twinbench("report", copy).out == twinbench("report", "last").out


def test_a_copy_replaces_a_file_only_by_force_and_is_private_even_then(twinbench, tmp_path):
    (old := tmp_path / "old").write_text("mine")
    old.chmod(0o644)
    assert (twinbench("copy", "last", old).status, old.read_text()) == (2, "mine")
    assert twinbench("copy", "last", old, "--force").status == 0
    assert (twinbench("report", old, "--json").json["rounds"], mode(old)) == (2, 0o600)


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("home/runs", "the run's own file"),
        ("live.db", "is in use"),
        ("pipe", "not an ordinary file"),
        ("no/folder.db", "No such file"),
    ],
)
def test_where_a_copy_cannot_go_is_explained(twinbench, tmp_path, target, words):
    os.mkfifo(tmp_path / "pipe")
    with MadeUpRun(tmp_path / "live.db"):
        ended = twinbench("copy", "last", target, "--force")
    assert ended.status == 2 and words in ended.err
