"""The run that profiles what moved in another. It boots the same files, on the same host."""

import math
import secrets
from collections.abc import Collection, Sequence

from twinbench.analysis.result import Result
from twinbench.analysis.rows import Row
from twinbench.errors import InputError
from twinbench.execution.probes import as_probe
from twinbench.model.attachments import Subject
from twinbench.model.spec import Explains, Spec
from twinbench.model.status import Budget, Status
from twinbench.plan.model import Comparison
from twinbench.text import printable, suggest
from twinbench.workloads.counters import SYSTEM_CALLS
from twinbench.workloads.points import Point, count_family, renumber

_LEAST_SECONDS = 1.0  # of a trial, beside which its own start counts for little
_LEAST_TRIALS = 4
# Their parts run at their own paces, so one slow part would make all the others look dearer.
_MIXED = ("system-index", "log-mixed")


def choose_subjects(result: Result, workloads: Collection[str], everything: bool) -> list[Subject]:
    """Of each workload and comparison that moved or is named, the point that moved most."""
    spec = result.hider.stored
    names = dict.fromkeys(point.workload for point in spec.points)
    if unknown := next((name for name in workloads if name not in names), None):
        raise InputError(f"Run {spec.id} has no workload '{unknown}'.", suggest(unknown, names))
    if mixed := next((name for name in workloads if name in _MIXED), None):
        hint = "Measure the workloads that it is made of, and explain that run."
        raise InputError(f"{mixed} has no one operation to divide its time by.", hint)
    chosen: dict[object, Subject] = {}
    for row in sorted(result.judged_rows, key=_size):
        workload, pair = spec.points[row.point.index].workload, row.comparison
        wanted = workload in workloads if workloads else everything or _has_moved(row)
        wanted &= workload not in _MIXED
        # A busy sibling thread counts as a whole CPU, so such arms' times cannot be compared.
        if wanted and row.judgement.rounds and not spec.differs_in_smt(pair):
            subject = Subject(row.point.index, pair.control, pair.arm)
            chosen[subject if everything else (workload, pair)] = subject
    return sorted(chosen.values())


def _has_moved(row: Row) -> bool:
    """Under a bottleneck, it is CPU per operation that moves."""
    return any(x and x.verdict in ("worse", "better") for x in (row.judgement, row.cpu))


def _size(row: Row) -> tuple[bool, float]:
    return _has_moved(row), abs(math.log(max(1 + (row.judgement.change or 0), 1e-9)))


def specify_profile(
    result: Result, subjects: Sequence[Subject], run: str, command: Sequence[str], boots: int
) -> tuple[Spec, Status]:
    spec, status = result.hider.stored, result.stored_status
    indices = sorted({subject.point for subject in subjects})
    points = renumber(_for_profiling(spec.points[index]) for index in indices)
    pairs = dict.fromkeys(Comparison(control=x.control, arm=x.arm) for x in subjects)
    names = {name for subject in subjects for name in subject[1:]}
    # Loads are sized by the plan's largest arm.
    names.add(max(spec.plan.arms, key=lambda arm: (arm.vcpus or 1, arm.name in names)).name)
    plan = spec.plan.changed(
        title=f"Profile of run {spec.id}: {spec.plan.title}",
        arms=tuple(arm for arm in spec.plan.arms if arm.name in names),
        comparisons=tuple(pairs),
        interactions=(),
        study=None,
        bill=None,
        checker=False,
    )
    own = tuple(x._replace(point=indices.index(x.point)) for x in subjects)
    profile = Spec(
        id=run,
        command=tuple(map(printable, command)),
        plan_text=spec.plan_text,
        plan=plan,
        points=points,
        family=count_family(plan, points),
        scale=spec.scale,
        origin=spec.measured.changed(seed=secrets.randbits(32), estimated_round_seconds=None),
        neighbours={name: point for name, point in spec.neighbours.items() if name in names},
        explains=Explains(run=spec.id, points=tuple(indices), subjects=own),
    )
    return profile, Status(
        state="running",
        budget=Budget(rounds=boots, exact=True),
        saturation=status.saturation,
        piloted={at: status.piloted[x] for at, x in enumerate(indices) if x in status.piloted},
        limited_pilots={
            at: limit for at, x in enumerate(indices) if (limit := status.limited_pilots.get(x))
        },
        noise=status.noise,
    )


def _for_profiling(point: Point) -> Point:
    """Fewer and longer trials. A search for a rate gives way to trials at saturation."""
    point = as_probe(point, 0) if point.slo else point
    definition, sizing = point.definition, point.sizing
    if not definition.is_timed:
        seconds = max(sizing.seconds, _LEAST_SECONDS)
        trials = max(2 * round(sizing.trials * sizing.seconds / seconds / 2), _LEAST_TRIALS)
        sizing = sizing.changed(seconds=seconds, trials=trials, warmup=min(sizing.warmup, 1))
    metrics = tuple(metric for metric in definition.metrics if metric != SYSTEM_CALLS)
    return point.changed(sizing=sizing, definition=definition.changed(metrics=metrics))
