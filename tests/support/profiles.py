"""Made-up profiles, in a run of their own beside the run that they explain."""

import math
import random

from tests.support.runs import make_boot
from twinbench.campaigns.explanation import choose_subjects, specify_profile
from twinbench.model.attachments import Profile
from twinbench.model.host import HostFacts
from twinbench.store.profiles import name_profiling_runs
from twinbench.store.reader import Run
from twinbench.store.results import read_result
from twinbench.store.writer import RunWriter, create_run

CALL = "app;entry_SYSCALL_64_after_hwframe;do_syscall_64"
READ = f"{CALL};ksys_read;vfs_read"
# CPU microseconds for each operation.
USUAL = {
    "app;[user code]": 4,
    CALL: 1,
    f"{READ};ext4_file_read_iter": 2,
    f"{READ};_copy_to_iter": 3,
}


def make_profile(times, chance, spread=0.02, **fields):
    """Of 4,000 samples, from a boot with its own luck."""
    luck = math.exp(chance.gauss(0, spread))
    work = 4e6 / (sum(times.values()) * luck)
    expected = {stack: time * luck * work / 1000 for stack, time in times.items()}
    stacks = {stack: max(round(chance.gauss(n, math.sqrt(n))), 0) for stack, n in expected.items()}
    return Profile(**{"stacks": stacks, "period": 0.001, "work": work, "per": "operation"} | fields)


def add_profile(run_file, changed, control=USUAL, boots=8, workload="syscall", counters=({}, {})):
    """`changed` are the arm's times. Returns the profiling run's file."""
    with Run(run_file) as run:
        result, chance = read_result(run), random.Random(1)
    names = name_profiling_runs(result.spec.id)
    file = next(x for name in names if not (x := run_file.with_name(f"{name}.db")).exists())
    subjects = choose_subjects(result, [workload], False)
    spec, status = specify_profile(result, subjects, file.stem, ["twinbench", "explain"], boots)
    create_run(file, spec, status, {})
    with RunWriter(file) as writer:
        for number in range(1, boots + 1):
            attempt = writer.begin_attempt(number, [], HostFacts())
            for arm, times, counted in zip(
                spec.plan.arms, (control, changed), counters, strict=True
            ):
                writer.add_boot(attempt, make_boot(arm))
                writer.add_profile(
                    attempt, 0, arm.name, make_profile(times, chance, counters=counted)
                )
            writer.complete_attempt(attempt, 20, {})
        writer.update(state="finished")
    return file
