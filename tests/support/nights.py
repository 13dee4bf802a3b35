"""Made-up nightly runs."""

from tests.support.runs import MadeUpRun, make_host
from twinbench import paths
from twinbench.model.host import HostFacts

NIGHTLY = 'arms = {old.kernel = "6.1", new.kernel = "newest"}\nworkloads = ["syscall"]'


def add_night(night, cost=0.0, level=0.0, plan=NIGHTLY, host="bench", tags=("nightly",), **facts):
    """`cost` is the second arm's, and `level` is both arms'. `kernel` is the second arm's too."""

    def effects(_point, arm):
        return (1 + level) * (1 + cost * (arm.name == run.spec.plan.arms[1].name)) - 1

    path = paths.home() / "runs" / f"{night:04}{len(list(paths.home().glob('runs/*.db'))):04}.db"
    created = f"2026-03-{night:02}T02:00:00+00:00"
    run = MadeUpRun(
        path,
        plan,
        bench=make_host(hostname=host),
        effects=effects,
        seed=night,
        created=created,
        tags=tags,
    )
    observed = {"new": {"kernel": facts.pop("kernel", "6.18.1")}}
    for _ in range(4):
        run.begin_round(observed, HostFacts(**{"microcode": "0x1"} | facts))
        run.measure(0)
        run.complete_round()
    run.end()
    return path.stem


def add_nights_with_a_new_kernel():
    """From the seventh on, it costs 20%."""
    for night in range(1, 7):
        add_night(night)
    first, *_ = [add_night(night, cost=0.2, kernel="6.18.2") for night in range(7, 10)]
    return first
