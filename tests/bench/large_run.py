"""Runs of 100,000 and 1,000,000 made-up trials in the TUI, and what watching them costs."""

import contextlib
import statistics

from tests.bench.figure import Figure, ratio
from tests.bench.viewing import attached, watch_trials
from tests.support.runs import MadeUpRun

PLAN = f"""
title = "A large run"
arms.off.cmdline = "pti=off"
arms.on.cmdline = "pti=on"
stop.max_rounds = 1000
[[workloads]]
name = "memory-bandwidth"
size = {[f"{size}MiB" for size in range(1, 51)]}
trials = 50
warmup = 0
"""
TRIALS_A_ROUND = 5000
SIZES = (100_000, 1_000_000)
REPEATS = 5
WATCHED_SECONDS = 20
_FULL_TABLE = ("Comparisons", "50 worse", "Help")


def measure(work):
    with _large_run(work, SIZES[0]) as small, _large_run(work, SIZES[1]) as large:
        _open(small, work)  # compiles the modules
        opened = [[_open(run, work) for run in (small, large)] for _ in range(REPEATS)]
        (quicker, _, less), (seconds, cpu_seconds, megabytes) = (
            map(statistics.median, zip(*each, strict=True)) for each in zip(*opened, strict=True)
        )
        what = f"{SIZES[1]:,} trials"
        measured = f"{seconds:.2f} s ({cpu_seconds:.2f} s of CPU)"
        yield Figure(f"{what}, to the full table", measured, "at most 2 s", seconds <= 2)
        measured = f"{megabytes:.0f} MB ({less:.0f} MB for {SIZES[0]:,})"
        yield Figure(f"{what}, memory", measured, "at most 300 MB", megabytes <= 300)
        yield ratio(f"{what} against {SIZES[0]:,}", seconds, quicker, SIZES[1] / SIZES[0])
        yield from _live_updates(small, large, work)
        yield from _detail(large, work)


def _open(run, work):
    with attached(run, work) as viewer:
        cost = viewer.cost_of(lambda: viewer.sees(*_FULL_TABLE))
        viewer.watch(1)
        return cost.seconds, cost.cpu_seconds, viewer.peak_megabytes


def _live_updates(small, large, work):
    def watched(run):
        def finish_round():
            for point in run.spec.points[-10:]:
                run.measure(point.index)
            run.complete_round()
            viewer.sees(f"{len(run.writer.round_seconds())} rounds")

        with attached(run, work) as viewer:
            viewer.sees(*_FULL_TABLE)
            viewer.watch(3)
            trials = viewer.cost_of(lambda: watch_trials(run, viewer, WATCHED_SECONDS))
            return trials, viewer.cost_of(finish_round)

    names = f"{WATCHED_SECONDS} s of live trials", "a round's end"
    for name, few, many in zip(names, watched(small), watched(large), strict=True):
        measured = (
            f"{many.bytes_read / 1000:,.0f} kB read and {many.cpu_seconds:.2f} s of CPU"
            f" ({few.bytes_read / 1000:,.0f} kB and {few.cpu_seconds:.2f} s for {SIZES[0]:,})"
        )
        met = many.bytes_read <= 2 * few.bytes_read
        yield Figure(f"{SIZES[1]:,} trials, {name}", measured, "at most twice the bytes", met)


def _detail(run, work):
    with attached(run, work) as viewer:
        viewer.sees(*_FULL_TABLE)
        for name, key, words in (("Detail", "\r", "by round"), ("its rounds", "3", "so far")):
            viewer.watch(1)
            viewer.press(key)
            cost = viewer.cost_of(lambda words=words: viewer.sees(words))
            measured = f"{cost.seconds:.2f} s, {viewer.peak_megabytes:.0f} MB"
            yield Figure(f"{SIZES[1]:,} trials, opening {name}", measured)


@contextlib.contextmanager
def _large_run(work, trials):
    """Live, with most of a round under way. Two rounds are made up, and the rest are copies."""
    with MadeUpRun(work / f"{trials:08}.db", PLAN, effects={"memory-bandwidth": -0.1}) as run:
        run.add_rounds(2)
        for number in range(3, trials // TRIALS_A_ROUND + 1):
            _copy_round(run, 1 + number % 2, number)
        run.begin_round()
        for point in run.spec.points[:-12]:
            run.measure(point.index)
        run.writer.flush()
        yield run


def _copy_round(run, source, number):
    run.begin_round()
    run.writer._db.executescript(
        f"""
        BEGIN;
        CREATE TEMP TABLE copied AS SELECT * FROM trials WHERE attempt = {source} ORDER BY id;
        UPDATE copied SET id = NULL, attempt = {number};
        INSERT INTO trials SELECT * FROM copied;
        DROP TABLE copied;
        CREATE TEMP TABLE copied AS SELECT * FROM deltas WHERE round = {source};
        UPDATE copied SET round = {number};
        INSERT INTO deltas SELECT * FROM copied;
        DROP TABLE copied;
        UPDATE attempts SET state = 'complete', seconds = 800 WHERE id = {number};
        COMMIT;
        """
    )
