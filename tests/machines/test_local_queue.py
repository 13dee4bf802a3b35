"""The queue of a made-up host, which no real run shares."""

import contextlib
import os
import secrets
import socket
import threading
import time

import pytest

from tests.support.runs import MadeUpRun, make_host
from twinbench.build.definition import find_definition
from twinbench.errors import RunEnded
from twinbench.execution import queueing
from twinbench.execution.queueing import wait_for_turn
from twinbench.execution.steering import Steering
from twinbench.machines import local_queue
from twinbench.model.requests import Order
from twinbench.model.spec import Unbuilt
from twinbench.report.wording import describe_activity
from twinbench.store.reader import Run
from twinbench.store.summary import summarise


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Queued(threading.Thread):
    def __init__(self, run, served):
        super().__init__(daemon=True)
        self.made, self.steering, self._served = run, Steering(run.writer), served
        self.start()
        wait_until(lambda: summarise(run.path).waiting)

    def run(self):
        with contextlib.suppress(RunEnded), wait_for_turn(self.made.writer, self.steering):
            self._served.append(self.made.spec.id)

    @property
    def activity(self):
        with Run(self.made.path) as run:
            return describe_activity(run.spec, run.status(), 0)


@pytest.fixture
def queue(tmp_path, monkeypatch):
    """Four runs behind one that has the host; how to end that one; and who was served."""
    monkeypatch.setattr(local_queue, "POLL_SECONDS", 0.01)
    bench, served = make_host(uri=f"qemu+ssh://{secrets.token_hex(8)}.invalid/system"), []
    with contextlib.ExitStack() as stack:
        first = stack.enter_context(contextlib.ExitStack())
        first.enter_context(
            local_queue.take_turn(bench.uri, "build", lambda *_: pytest.fail("it was free"))
        )
        runs = [stack.enter_context(MadeUpRun(tmp_path / f"{n}.db", bench=bench)) for n in "abcd"]
        waiting = [Queued(run, served) for run in runs]
        yield waiting, first.close, served
        for each in waiting:
            each.steering.submit(Order("stop"))
            each.join()


def test_runs_are_served_in_the_order_they_came(queue):
    waiting, end_first, served = queue
    assert waiting[2].activity == "Waiting for its turn: 3 runs ahead on this host"
    end_first()
    wait_until(lambda: len(served) == 4)
    assert served == list("abcd")


def test_the_queue_says_who_is_ahead_and_for_how_long(queue):
    waiting, _, _ = queue
    spec = waiting[0].made.spec
    with local_queue.QueuePlace(spec.host.uri, "late", 90):
        places = local_queue.read_queue(local_queue.name_queue(spec.host.uri))
    assert [place.what for place in places] == ["build", *"abcd", "late"]
    assert [place.has_turn for place in places] == [True] + [False] * 5
    assert (places[0].seconds_left, places[-1].seconds_left) == (None, 90)
    assert {place.user for place in places} == {os.geteuid()}


def test_a_run_keeps_the_place_that_it_was_submitted_with_through_its_build(tmp_path, monkeypatch):
    here, bench = (f"qemu+ssh://{secrets.token_hex(8)}.invalid/system" for _ in range(2))
    monkeypatch.setattr(queueing, "HERE", here)
    seen = []

    def look(*_):
        seen.append(
            [
                [each.what for each in local_queue.read_queue(local_queue.name_queue(uri))]
                for uri in (here, bench)
            ]
        )

    monkeypatch.setattr(queueing, "build_for_run", look)
    with MadeUpRun(tmp_path / "a.db", bench=make_host(uri=bench)) as run:
        unbuilt = Unbuilt(image=find_definition("base"), folder="", digests={})
        run.writer.spec = run.spec.changed(origin=run.spec.origin.changed(build=unbuilt))
        with queueing.take_places(run.writer.spec) as places:
            passed_on = [socket.socket(fileno=os.dup(place.fileno())) for place in places]
        with (
            local_queue.QueuePlace(here, "later"),
            local_queue.QueuePlace(bench, "later"),
            wait_for_turn(run.writer, Steering(run.writer), passed_on),
        ):
            look()
    assert seen == [[["build", "later"], ["a", "later"]], [["later"], ["a", "later"]]]


def test_a_paused_or_stopped_run_holds_up_no_other(queue):
    waiting, end_first, served = queue
    waiting[0].steering.submit(Order("pause"))
    waiting[1].steering.submit(Order("stop"))
    wait_until(lambda: "1 run ahead" in waiting[2].activity)
    end_first()
    wait_until(lambda: served == ["c", "d"])
    waiting[0].steering.submit(Order("resume"))
    wait_until(lambda: len(served) == 3)
    assert served == list("cda")


def test_builds_share_a_turn_and_a_run_waits_for_the_last_of_them():
    uri = f"qemu+ssh://{secrets.token_hex(8)}.invalid/system"

    def build():
        return local_queue.take_turn(uri, "build", lambda *_: pytest.fail("it waited"))

    with local_queue.QueuePlace(uri, "run") as paused, contextlib.ExitStack() as first:
        paused.close()
        first.enter_context(build())
        with build():
            first.close()
            paused.hold()
            assert paused.count_ahead() == 1
        assert paused.count_ahead() == 0
        with local_queue.QueuePlace(uri, "build") as late:
            assert late.count_ahead() == 1
