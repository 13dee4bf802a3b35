"""The queue of a made-up host, which no real run shares."""

import contextlib
import secrets
import threading
import time

import pytest

from tests.support.runs import MadeUpRun, make_bench
from twinbench.report.wording import describe_activity
from twinbench.runner import turn
from twinbench.runner.queueing import wait_for_turn
from twinbench.runner.steering import RunEnded, Steering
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
    monkeypatch.setattr(turn, "POLL_SECONDS", 0.01)
    bench, served = make_bench(uri=f"qemu+ssh://{secrets.token_hex(8)}.invalid/system"), []
    with contextlib.ExitStack() as stack:
        first = stack.enter_context(contextlib.ExitStack())
        first.enter_context(
            turn.take_turn(bench.uri, "build", lambda *_: pytest.fail("it was free"))
        )
        runs = [stack.enter_context(MadeUpRun(tmp_path / f"{n}.db", bench=bench)) for n in "abcd"]
        waiting = [Queued(run, served) for run in runs]
        yield waiting, first.close, served
        for each in waiting:
            each.steering.submit("stop")
            each.join()


def test_runs_are_served_in_the_order_they_came(queue):
    waiting, end_first, served = queue
    assert waiting[2].activity == "Waiting for its turn: 3 runs ahead on this host"
    end_first()
    wait_until(lambda: len(served) == 4)
    assert served == list("abcd")


def test_a_paused_or_stopped_run_holds_up_no_other(queue):
    waiting, end_first, served = queue
    waiting[0].steering.submit("pause")
    waiting[1].steering.submit("stop")
    wait_until(lambda: "1 run ahead" in waiting[2].activity)
    end_first()
    wait_until(lambda: served == ["c", "d"])
    waiting[0].steering.submit("resume")
    wait_until(lambda: len(served) == 3)
    assert served == list("cda")
