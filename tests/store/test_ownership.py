import os
import subprocess
import sys
from pathlib import Path

import pytest

from twinbench.errors import InputError, StoreError
from twinbench.store.ownership import is_owned, private_file, take_ownership
from twinbench.store.reader import Run

RUNNER = """
import pathlib, sys
from tests.support.runs import MadeUpRun
run = MadeUpRun(pathlib.Path(sys.argv[1]))
run.add_rounds(2)
run.begin_round()
run.measure(0)
print("measuring", flush=True)
sys.stdin.read()
"""


def test_a_killed_runner_leaves_an_interrupted_run_with_its_complete_rounds(tmp_path):
    path = tmp_path / "run.db"
    with subprocess.Popen(
        [sys.executable, "-c", RUNNER, path],
        cwd=Path(__file__).parents[2],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as runner:
        assert runner.stdout.readline() == b"measuring\n"
        with Run(path) as run:
            assert run.status().state == "running"
        runner.kill()
    with Run(path) as run:
        assert run.status().state == "interrupted"
        assert {tuple(rounds) for rounds in run.deltas().values()} == {(1, 2)}
    os.close(take_ownership(path))


@pytest.mark.parametrize(
    ("stored", "read"),
    [("paused", "interrupted"), ("finished",) * 2, ("stopped",) * 2, ("failed",) * 2],
)
def test_only_a_state_that_needs_an_owner_changes_without_one(live, stored, read):
    live.writer.update(state=stored)
    with Run(live.path) as run:
        assert run.status().state == stored
        live.close()
        assert run.status().state == read


def test_a_second_runner_is_sent_to_attach(live):
    with pytest.raises(InputError) as caught:
        take_ownership(live.path)
    assert "twinbench attach a1b2c3d4" in caught.value.hint
    assert is_owned(live.path), "the refusal must not release the lock"


def test_a_link_to_a_live_run_is_live(live, tmp_path):
    (tmp_path / "link.db").symlink_to(live.path)
    assert is_owned(tmp_path / "link.db")


def test_the_folder_of_locks_and_sockets_is_private(live):
    assert private_file(live.path, ".lock").parent.stat().st_mode & 0o077 == 0


def test_a_home_that_cannot_be_written_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="Cannot write") as caught:
        take_ownership(tmp_path / "file" / "run.db")
    assert "TWINBENCH_HOME" in caught.value.hint
