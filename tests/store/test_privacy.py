"""A run holds a plan's variables and files, and its socket steers it. Both are the owner's."""

import os
import socket

import pytest

from tests.support.runs import MadeUpRun
from twinbench.errors import StoreError
from twinbench.execution.control import listen, send_order, serve_orders
from twinbench.model.requests import Order
from twinbench.store.ownership import private_file, take_ownership


@pytest.fixture(autouse=True)
def generous_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def test_no_other_user_may_touch_anything_of_a_run(tmp_path):
    with MadeUpRun(tmp_path / "runs" / "a.db") as run, listen(run.path):
        run.begin_round()
        modes = {path.name: path.stat().st_mode & 0o077 for path in run.path.parent.rglob("*")}
    assert modes == dict.fromkeys(["a.db", "a.db-wal", "a.db-shm", ".live", "a.lock", "a.sock"], 0)


def test_a_private_folder_that_was_opened_up_is_closed_again(tmp_path):
    (tmp_path / ".live").mkdir(0o777)
    os.close(take_ownership(tmp_path / "a.db"))
    assert (tmp_path / ".live").stat().st_mode & 0o077 == 0


def test_a_private_folder_that_another_user_made_is_not_used(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("only root can give a folder away")
    (tmp_path / ".live").mkdir()
    os.chown(tmp_path / ".live", 65534, 65534)
    with pytest.raises(StoreError, match="belongs to another user"):
        take_ownership(tmp_path / "a.db")
    assert list((tmp_path / ".live").iterdir()) == []


@pytest.mark.parametrize(
    "line",
    [
        b"\xff",
        b"[" * 4000,
        b'{"command": "extend", "rounds": Infinity}',
        b'{"command": "extend", "rounds": -5}',
        b'{"command": "skip", "rounds": null, "workload": {}}',
    ],
    ids=["binary", "deep", "infinite", "negative", "no name"],
)
def test_nonsense_on_the_socket_is_ignored_and_the_next_command_is_taken(
    tmp_path, monkeypatch, line
):
    run_file, taken = tmp_path / "a.db", []
    os.close(take_ownership(run_file))
    monkeypatch.chdir(private_file(run_file, ".sock").parent)
    with listen(run_file) as listener, socket.socket(socket.AF_UNIX) as client:
        serve_orders(listener, taken.append)
        client.connect("a.sock")
        client.sendall(line)
        send_order(run_file, Order("pause"))
    assert [order[0] for order in taken] == ["pause"]
