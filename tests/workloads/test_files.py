import os

import pytest

from twinbench.errors import PlanError
from twinbench.workloads import files


def job(*names):
    return f'name = "job"\nrun = "true"\nfiles = {list(names)}'


def test_a_workloads_folder_travels_once_for_all_its_points(expanded, write):
    write("shipped/workloads/cache/conf/a.vcl", "vcl")
    write("shipped/workloads/cache/__pycache__/a.pyc", "")
    expansion = expanded('name = "cache"', 'name = "cache"\nusers = 1')
    assert sorted(expansion.files) == ["cache/conf/a.vcl", "cache/load.sh", "cache/workload.toml"]
    assert {point.folder for point in expansion.points} == {"cache"}


def test_an_inline_workload_takes_only_the_files_it_names(expanded, write):
    write("plan/my job.sh", "true\n")
    write("plan/data/été.csv", "1")
    write("plan/private", "")
    assert expanded(job("./my job.sh", "data", "data/été.csv")).files == {
        "job/my job.sh": b"true\n",
        "job/data/été.csv": b"1",
    }


def test_a_workload_without_files_still_gets_a_plain_folder(expanded):
    expansion = expanded('name = "tâche"\nrun = "true"')
    folder = expansion.points[0].folder
    assert folder.isascii()
    assert list(expansion.files) == [f"{folder}/.keep"]


def test_scripts_saved_on_windows_are_mended_and_data_is_not(expanded, write):
    write("plan/job", "\ufeff#!/bin/sh\r\ntrue\r\n")
    write("plan/request", "GET /\r\n")
    assert expanded(job("job", "request")).files == {
        "job/job": b"#!/bin/sh\ntrue\n",
        "job/request": b"GET /\r\n",
    }


def test_a_link_inside_the_folder_travels_as_a_copy(expanded, write, tmp_path):
    (tmp_path / "plan/link").symlink_to(write("plan/real", "content"))
    assert expanded(job("link")).files == {"job/link": b"content"}


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("jbo.sh", "nearest valid choice is 'job.sh'"),
        ("../outside", "not a path inside"),
        ("/outside", "not a path inside"),
        ("escape", "links to outside"),
        ("data", "links to a folder that holds it"),
        ("loop", "'loop'"),
        ("pipe", "not a regular file"),
        ("huge", "past 256 MiB"),
    ],
)
def test_a_file_that_cannot_travel_is_refused(expanded, write, tmp_path, name, told):
    plan = write("plan/job.sh", "true\n").parent
    (plan / "escape").symlink_to(write("outside", ""))
    (plan / "data").mkdir()
    (plan / "data/again").symlink_to(".")
    (plan / "loop").symlink_to("loop")
    os.mkfifo(plan / "pipe")
    os.truncate(write("plan/huge", ""), files.MAX_BYTES + 1)
    with pytest.raises(PlanError) as caught:
        expanded(job(name))
    assert caught.value.key == "workloads[1].files"
    assert told in f"{caught.value.problem} {caught.value.hint}"


def test_too_many_files_are_refused(expanded, write, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILES", 2)
    with pytest.raises(PlanError, match="at most 2 files"):
        expanded('name = "cache"')
