"""A made-up bill, on a CPU where every mitigation adds a known time to each operation."""

import contextlib

from tests.support.cache import booting_from, cache_image, cache_kernel
from tests.support.local_lab import open_local_lab
from tests.support.observations import AFFECTED, ALL_OFF, VERW_OFF, guest
from tests.support.runs import MadeUpRun
from twinbench.campaigns.bill import plan_for_bill
from twinbench.mitigations.bill import draw_up_bill
from twinbench.planning import proposal

# With all off an operation takes 1, and by default 2.
COSTS = {"no-pti": 0.6, "no-verw": 0.2, "no-spectre-v2": 0.1, "no-spectre-v1": 0}
SYSFS = {
    "default": {},
    "all-off": ALL_OFF,
    "no-pti": {"meltdown": ALL_OFF["meltdown"]},
    "no-verw": VERW_OFF,
    "no-spectre-v1": {"spectre_v1": ALL_OFF["spectre_v1"]},
    "no-spectre-v2": {"spectre_v2": ALL_OFF["spectre_v2"]},
}


for _arm in COSTS:
    SYSFS[_arm.replace("no-", "only-")] = ALL_OFF | {file: AFFECTED[file] for file in SYSFS[_arm]}


def usual_time(arm):
    if arm.name.startswith("only-"):
        return 1 + COSTS.get(arm.name.replace("only-", "no-"), 0)
    return 1 if arm.name == "all-off" else 2 - COSTS.get(arm.name, 0)


def observed(changes=None):
    """For each arm, what its guest reports unlike the usual made-up one."""
    lines = {arm: AFFECTED | own | (changes or {}).get(arm, {}) for arm, own in SYSFS.items()}
    return {
        arm: {"vulnerabilities": own, "cpu_flags": ("pti",) * ("PTI" in own["meltdown"])}
        for arm, own in lines.items()
    }


def make_bill(path, workloads=("syscall",), noise=0.01, time_of=usual_time, bill=None, **more):
    def effect(point, arm):
        time = time_of(arm)
        return (time if point.definition.primary.better == "lower" else 1 / time) - 1

    plan = plan_for_bill(bill or draw_up_bill(guest()[1]), workloads)
    return MadeUpRun(path, plan, effects=effect, noise=noise, **more)


def add_rounds(run, count, changes=None):
    for _ in range(count):
        run.begin_round(observed(changes))
        for point in run.spec.points:
            run.measure(point.index)
        run.complete_round()


def let_guests_report(backend, sysfs, monkeypatch):
    """For a bill's first guest. `sysfs` is called at each boot. Returns the arms that booted."""
    booted, built = [], booting_from(cache_image("a"), cache_kernel("b"))

    @contextlib.contextmanager
    def open_lab(request):
        [arm] = request.arms
        booted.append(arm)
        seen = {arm.name: guest(base=sysfs())[1].model_dump()}
        with open_local_lab(request, lambda lab: lab.observed.update(seen)) as lab:
            yield lab

    backend.open_lab = open_lab
    monkeypatch.setattr(proposal, "find_build", lambda *_: built)
    return booted
