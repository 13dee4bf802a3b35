import pytest

from tests.support.runs import make_boot, make_spec
from twinbench.errors import StoreError
from twinbench.model.host import HostFacts
from twinbench.model.records import DeltaKey, Trial
from twinbench.model.status import Budget, Status
from twinbench.stats.delta import Delta, Side
from twinbench.store.reader import Run
from twinbench.store.writer import create_run

KEY = DeltaKey(0, "time", "off", "on")
STATUS = Status(state="finished", budget=Budget(rounds=3, exact=True), dropped={1: "it failed"})


def test_what_a_run_starts_with_comes_back(tmp_path):
    spec, _ = make_spec("run", tmp_path)
    files = {"job/data.bin": bytes(range(256)), "job/empty": b""}
    path = tmp_path / "odd name?#%41.db"
    create_run(path, spec, STATUS, files)
    with Run(path) as run:
        assert (run.spec, run.status(), run.files()) == (spec, STATUS, files)
        assert (run.deltas(), run.latest_boots(), run.latest_host()) == ({}, {}, None)


def test_a_failed_creation_leaves_no_file(tmp_path):
    with pytest.raises(StoreError):
        create_run(tmp_path / "run.db", make_spec("run", tmp_path)[0], STATUS, {"job": None})
    assert list(tmp_path.iterdir()) == []


def test_what_a_round_measured_comes_back(live):
    boot = make_boot(live.spec.plan.arms[0])
    trial = Trial(0, "on", 3, True, 1e9, 0.25, {"time": 1 / 3}, "wrong", True, 0.5, "raw\0 é")
    delta = Delta(Side(8, 1, True, 3.0, False, 0, 2.5, 2.75, 3, 0.25), Side(8, 8))
    attempt = live.writer.begin_attempt(1, [], HostFacts(kernel="6.1"))
    live.writer.add_boot(attempt, boot)
    live.writer.set_console(attempt, "off", "early")
    live.writer.set_console(attempt, "off", "early and late")
    live.writer.add_trial(attempt, trial)
    live.writer.complete_attempt(attempt, 12.5, {KEY: delta})
    with Run(live.path) as run:
        assert run.trials(attempt, with_output=True) == [trial]
        assert run.trials(attempt) == [trial._replace(output="")]
        assert (run.deltas(), run.round_seconds()) == ({KEY: {1: delta}}, [12.5])
        assert run.latest_boots() == {"off": boot}
        assert run.latest_consoles() == {"off": "early and late"}
        assert run.latest_host() == HostFacts(kernel="6.1")


def test_the_latest_boot_of_each_arm_is_the_one_read(live):
    live.add_rounds(1)
    live.begin_round(observed={"on": {"kernel": "7.0"}})
    assert live.writer.latest_boots()["on"].observation.kernel == "7.0"


def test_a_warning_is_kept_once_and_an_action_every_time(live):
    for _ in range(2):
        live.writer.add_event("warning", "Hot.")
        live.writer.add_event("action", "Paused.")
    assert [event.text for event in live.writer.events()] == ["Hot.", "Paused.", "Paused."]


def test_a_partial_round_never_counts(live):
    live.add_rounds(1)
    live.begin_round()
    live.measure(0, problems={"on": "wrong"})
    with Run(live.path) as run:
        assert (list(run.deltas()[KEY]), len(run.round_seconds())) == ([1], 1)
        attempt = run.running_attempt()
        live.end("stopped")
        assert (list(run.deltas()[KEY]), len(run.round_seconds())) == ([1], 1)
        assert (run.running_attempt(), run.invalid_trials()) == (None, [])
        assert run.trials(attempt), "its trials stay on record"


def test_a_discarded_round_can_be_tried_again_but_completes_only_once(live):
    live.writer.begin_attempt(1, [], HostFacts())
    live.writer.discard_unfinished("a guest died")
    live.writer.complete_attempt(live.writer.begin_attempt(1, [], HostFacts()), 5, {})
    with pytest.raises(StoreError):
        live.writer.complete_attempt(live.writer.begin_attempt(1, [], HostFacts()), 6, {})
    assert live.writer.round_seconds() == [5]


def test_a_round_whose_deltas_cannot_all_be_stored_is_not_complete(live):
    attempt = live.writer.begin_attempt(1, [], HostFacts())
    deltas = {KEY: Delta(Side(), Side()), KEY._replace(metric=None): Delta(Side(), Side())}
    with pytest.raises(StoreError):
        live.writer.complete_attempt(attempt, 5, deltas)
    assert (live.writer.round_seconds(), live.writer.deltas()) == ([], {})


def test_a_snapshot_does_not_see_later_writes(live):
    with Run(live.path) as run:
        with run.snapshot():
            assert run.running_attempt() is None
            live.begin_round()
            assert run.running_attempt() is None
        assert run.running_attempt() == 1
