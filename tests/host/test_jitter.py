import itertools

import pytest

from twinbench.host import jitter


def test_jitter_is_the_relative_spread_after_a_warm_up(monkeypatch):
    timings = itertools.chain([99.0], itertools.cycle([9.0, 11.0]))
    monkeypatch.setattr(jitter, "_time_work", lambda: next(timings))
    assert jitter.measure_jitter(seconds=0) == pytest.approx(2**0.5 / 10)


def test_real_work_has_some_jitter():
    assert jitter.measure_jitter(seconds=0.05) > 0
