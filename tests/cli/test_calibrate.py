"""The whole command, with made-up trials in place of each runner."""

import json
import random

import pytest

from tests.support.made_up_host import MadeUpHost
from twinbench import paths
from twinbench.analysis.deltas import find_deltas
from twinbench.errors import RefusedError, StoreError
from twinbench.model.host import HostFacts
from twinbench.model.records import Trial
from twinbench.model.requests import Order
from twinbench.model.status import Failure
from twinbench.service import resuming, starting, steering
from twinbench.store.calibration import owning_calibration, state_file
from twinbench.store.catalog import run_files
from twinbench.store.writer import RunWriter

TWO = ("calibrate", "--runs", 2, "--planted-runs", 0)


class Runners:
    """`endings` holds, for the next runners, after how many rounds each ends and in what state."""

    def __init__(self):
        self.bias, self.drift, self.endings = 0, 0, []
        self._random = random.Random(1)

    def __call__(self, run_file, _lock, *_places):
        assert run_file.stem in state_file().read_text(), "it began before it was recorded"
        most, state = self.endings.pop(0) if self.endings else (99, "finished")
        with RunWriter(run_file) as writer:
            while writer.points_due() and len(writer.round_seconds()) < most:
                self._add_round(writer)
            failure = Failure(message="No guest came up.") if state == "failed" else None
            writer.update(state=state, failure=failure)

    def _add_round(self, writer):
        attempt = writer.begin_attempt(len(writer.round_seconds()) + 1, [], HostFacts())
        count = writer.spec.points[0].sizing.trials
        for number in range(count):
            for arm in writer.spec.plan.arms:
                value = float(arm.env.get("TB_WORK", 1)) + self.bias * (arm.name == "b")
                value *= self._random.gauss(1 + self.drift * (2 * number >= count), 0.001)
                writer.add_trial(attempt, Trial(0, arm.name, number, False, 0, 1, {"time": value}))
        writer.complete_attempt(attempt, 30, find_deltas(writer.spec, writer.trials(attempt), True))


@pytest.fixture
def runners(twinbench, monkeypatch):
    MadeUpHost(monkeypatch)
    monkeypatch.setattr(starting, "spawn_runner", runners := Runners())
    return runners


def so_far(twinbench):
    return json.loads(twinbench("calibrate", "--report", "--json").out)


def states(twinbench):
    return [(run["state"], len(run["rounds"])) for run in so_far(twinbench)["runs"]]


def test_it_reports_alarms_coverage_and_the_usual_method(twinbench, runners):
    runners.drift = 0.05
    found = twinbench("calibrate", "--runs", 2, "--planted-runs", 1, "--json").json
    assert (found["outcome"], found["aa"]["false_alarms"]) == ("passed", 0)
    assert [len(run["rounds"]) for run in found["runs"]] == [10, 3, 10, 3]
    assert found["usual_method"]["first_rounds"] == {"significant": 2, "of": 2}
    assert found["usual_method"]["all_rounds"] == {"significant": 20, "of": 20}
    for planted in found["planted"]:
        assert planted["covered_throughout"] == 1
        soonest = planted["median_to_verdict"]
        assert soonest["rounds"] <= 3 and soonest["minutes"] == soonest["rounds"] / 2
    text = twinbench("calibrate", "--report").out
    assert all(run["run"] in text for run in found["runs"])
    assert twinbench("report", found["runs"][0]["run"]).status == 0


def test_too_many_false_alarms_exit_1(twinbench, runners):
    runners.bias = 0.02
    ended = twinbench(*TWO)
    assert ended.status == 1
    assert "FALSE ALARM at round 4" in ended.err
    assert "Failed: 2 of 2 A/A runs" in ended.out
    assert "more runs cannot undo" in twinbench("calibrate", "--runs", 21).err


def test_a_killed_run_is_resumed_under_its_id(twinbench, runners):
    runners.endings = [(3, "running")]
    assert twinbench(*TWO).status == 1
    assert states(twinbench) == [("interrupted", 3)]
    (before,) = so_far(twinbench)["runs"]
    after, _ = twinbench("calibrate", "--json").json["runs"]
    assert (after["run"], after["rounds"][:3]) == (before["run"], before["rounds"])
    assert len(run_files()) == 2


def test_ctrl_c_interrupts_the_run_under_way(twinbench, runners, monkeypatch):
    def press(*_):
        raise KeyboardInterrupt

    sent = []
    monkeypatch.setattr(starting, "spawn_runner", press)
    monkeypatch.setattr(steering, "send_order", lambda *order: sent.append(order))
    assert "Go on with the calibration" in twinbench(*TWO).err
    assert sent == [(run_files()[0], Order("interrupt"))]


@pytest.mark.parametrize("error", [RefusedError, StoreError])
def test_a_run_that_cannot_be_resumed_stays_and_is_not_replaced(
    twinbench, runners, monkeypatch, error
):
    def refuse(*_):
        raise error("The host has changed.")

    runners.endings = [(3, "running")]
    twinbench(*TWO)
    monkeypatch.setattr(resuming, "refuse_changed_host", refuse)
    assert "cannot be resumed. The host has changed." in twinbench("calibrate").out
    assert states(twinbench) == [("interrupted", 3), ("finished", 10)]


def test_a_broken_host_does_not_use_up_the_runs(twinbench, runners):
    runners.endings = [(1, "failed"), (0, "failed")]
    ended = twinbench("calibrate", "--runs", 3, "--planted-runs", 0)
    assert "No guest came up." in ended.err
    assert states(twinbench) == [("failed", 1), ("failed", 0)]
    assert twinbench("calibrate", "--json").json["aa"]["complete"] == 3


def test_lost_runs_are_reported_and_not_run_again(twinbench, runners):
    twinbench(*TWO)
    gone, damaged = run_files()
    gone.unlink()
    damaged.write_text("junk")
    assert twinbench("calibrate").status == 1
    assert sorted(states(twinbench)) == [("damaged", 0), ("missing", 0)]


def test_counts_rise_but_never_fall(twinbench, runners):
    twinbench("calibrate", "--runs", 1, "--planted-runs", 0)
    assert twinbench("calibrate", "--runs", 2, "--json").json["aa"]["complete"] == 2
    assert twinbench("calibrate", "--runs", 1).status == 2
    assert twinbench("calibrate", "--connect", "qemu:///session").status == 2


def test_anew_keeps_the_last_calibration(twinbench, runners):
    before = twinbench(*TWO, "--json").json
    (kept,) = twinbench(*TWO, "--anew", "--json").json["set_aside"]
    assert twinbench("calibrate", "--report", kept, "--json").json["runs"] == before["runs"]
    assert len(run_files()) == 4


def test_a_second_command_is_refused_but_may_report(twinbench, runners):
    twinbench(*TWO)
    with owning_calibration():
        assert "Another `twinbench calibrate`" in twinbench("calibrate", "--anew").err
        assert twinbench("calibrate", "--report").status == 0


@pytest.mark.parametrize("text", ["", "{}", "[]", '{"format": 2, "entries": []}'])
def test_a_damaged_state_is_explained_and_left_alone(twinbench, text):
    paths.home().mkdir()
    state_file().write_text(text)
    assert "--anew" in twinbench("calibrate").err
    assert state_file().read_text() == text
