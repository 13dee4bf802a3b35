import pytest

from twinbench.store.reader import Run
from twinbench_tui import feed


@pytest.fixture
def costly(make_run, monkeypatch):
    """A run whose measurements cost too much to reread, and its follower."""
    monkeypatch.setattr(feed, "CPU_SHARE", 1e-9)
    run = make_run()
    run.begin_round()
    with Run(run.path) as reader:
        follower = feed.Follower(reader)
        follower.look()
        yield run, follower


def test_the_status_stays_current_between_full_reads(costly):
    run, follower = costly
    run.measure(0)
    result = follower.look()
    assert result.status.activity.point == 0
    assert result.rows[0].provisional is None


def test_a_complete_round_is_read_at_once(costly):
    run, follower = costly
    run.measure(0)
    run.complete_round()
    assert follower.look().rows[0].judgement.rounds == 1


def test_a_change_of_state_is_read_at_once(costly):
    run, follower = costly
    run.writer.add_event("warning", "Last words.")
    run.end("stopped")
    assert follower.look().warnings == ("Last words.",)
