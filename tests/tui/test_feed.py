import pytest

from twinbench.store.reader import Run
from twinbench_tui import feed


@pytest.fixture
def followed(make_run, monkeypatch):
    """A run, and a follower that is not yet due to read its trials again."""
    monkeypatch.setattr(feed, "TRIALS_SECONDS", 1e9)
    run = make_run()
    run.begin_round()
    with Run(run.path) as reader:
        follower = feed.Follower(reader, None)
        follower.look()
        yield run, follower


def test_new_trials_wait_for_their_turn(followed):
    run, follower = followed
    before = follower.look()
    run.measure(0)
    assert follower.look() is before


def test_the_effect_of_an_order_is_read_at_once(followed):
    run, follower = followed
    run.writer.update(skipped=("compute",))
    assert follower.look().status.skipped == ("compute",)


def test_a_complete_round_is_read_at_once(followed):
    run, follower = followed
    run.measure(0)
    run.complete_round()
    assert follower.look().rows[0].judgement.rounds == 1


def test_a_change_of_state_is_read_at_once(followed):
    run, follower = followed
    run.writer.add_event("warning", "Last words.")
    run.end("stopped")
    assert follower.look().warnings == ("Last words.",)
