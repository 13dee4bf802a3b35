"""What each way of watching costs by itself, while made-up trials arrive."""

from tests.bench.figure import Figure
from tests.bench.viewing import TRIALS_A_SECOND, attached, watch_trials
from tests.support.runs import MadeUpRun
from twinbench.service.plans import open_plan

WATCHED_SECONDS = 30
MOST = 0.008  # of one core, which leaves the runner the larger part of their 2%
VIEWS = {
    "the TUI at 80x24": ((80, 24), (), "Comparisons"),
    "the TUI at 120x40": ((120, 40), (), "Comparisons"),
    "--plain": ((80, 24), ("--plain",), "verified"),
}


def measure(work):
    for number, (name, view) in enumerate(VIEWS.items()):
        with MadeUpRun(work / f"{number:08}.db", open_plan("mitigations")) as run:
            run.add_rounds(6)
            run.begin_round()
            share, megabytes = _watch(run, work, *view)
        yield Figure(
            f"{name}, {TRIALS_A_SECOND} trials a second",
            f"{share:.2%} of a core, {megabytes:.0f} MB",
            f"at most {MOST:.1%}",
            share <= MOST,
        )


def _watch(run, work, size, options, word):
    with attached(run, work, *options, size=size) as viewer:
        viewer.sees(word)
        watch_trials(run, viewer, 4)
        cost = viewer.cost_of(lambda: watch_trials(run, viewer, WATCHED_SECONDS))
        return cost.cpu_seconds / cost.seconds, viewer.peak_megabytes
