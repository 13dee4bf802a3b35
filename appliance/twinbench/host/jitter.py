"""How much a fixed piece of work varies on this host, whatever the cause."""

import statistics
import time

_STEPS = 200_000  # some milliseconds: long beside a timer tick, short beside a trial


def measure_jitter(seconds: float = 1.0) -> float:
    """Time a fixed bit of work again and again: the standard deviation over the mean."""
    _time_work()  # the first pass pays for cold caches and a sleeping clock
    deadline = time.monotonic() + seconds
    timings = [_time_work(), _time_work()]
    while time.monotonic() < deadline:
        timings.append(_time_work())
    return statistics.stdev(timings) / statistics.fmean(timings)


def _time_work() -> float:
    start = time.perf_counter()
    sum(step * step for step in range(_STEPS))
    return time.perf_counter() - start
