"""From the profiles of two arms, boot by boot, to where their CPU time surely differs."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from twinbench.analysis.hiding import Hider
from twinbench.analysis.subsystems import Charge, charge
from twinbench.model.attachments import Profile, ProfilePair
from twinbench.model.records import RunRecords
from twinbench.plan.model import Comparison
from twinbench.stats.estimate import estimate
from twinbench.stats.interval import Interval, planned_multiplier
from twinbench.workloads.points import Point

# The lines that are tested are those with the most time in both arms together. That choice does
# not look at the change, so only they share the error rate.
_TESTED = {"function": 30, "subsystem": 10, "program": 5}
_COUNTERS = 6
_LEAST_TESTED = 0.005  # of that time
# A trial's own start costs the same in both arms, and so more for each operation in the slower.
_NOTABLE = 0.03  # of the largest change
_COUNTING_FLOOR = 0.001
_FEWEST_SAMPLES = 16  # whose noise any line has
_WITH_ITS_SUBSYSTEM = 0.8

Stacks = Mapping[Charge, float]  # CPU microseconds for each operation or trial


class Change(NamedTuple):
    name: str
    control: float
    arm: float
    interval: Interval | None
    subsystem: str | None = None  # of a function: where most of its time is

    @property
    def change(self) -> float:
        return self.arm - self.control

    @property
    def is_sure(self) -> bool:
        return self.interval is not None and self.interval.excludes_zero


@dataclass(frozen=True)
class Why:
    """Times are CPU microseconds for each `per`. The lists have the largest change first."""

    point: Point
    comparison: Comparison
    boots: int  # of each arm
    per: str
    total: Change
    functions: list[Change]
    subsystems: list[Change]
    programs: list[Change]
    counters: list[Change]  # all that there are, sure or not
    other_kernel: bool  # so a function's name may not mean the same
    stacks: tuple[Stacks, Stacks]  # the control's and the arm's, as means over boots

    def share(self, lines: Iterable[Change]) -> float | None:
        """Of the whole change, if there surely is one."""
        return sum(x.change for x in lines) / self.total.change if self.total.is_sure else None


def find_why(hider: Hider, records: RunRecords) -> list[Why]:
    stored, spec = hider.stored, hider.spec
    pairs = dict(zip(stored.plan.comparisons, spec.plan.comparisons, strict=True))
    kernels = {
        arm: (boot.observation.kernel, boot.observation.kernel_build)
        for arm, boot in records.boots.items()
    }
    found = []
    for (point, control, arm), rounds in sorted(records.profiles.items()):
        per = statistics.mode(profile.per for both in rounds for profile in both)
        if alike := [both for both in rounds if both[0].per == both[1].per == per]:
            subject = spec.points[point], pairs[Comparison(control=control, arm=arm)]
            other_kernel = kernels.get(control) != kernels.get(arm)
            subjects = len(records.profiles)
            found.append(_compare(*subject, alike, subjects, other_kernel, hider.hide_in_text))
    return found


def _compare(
    point: Point,
    pair: Comparison,
    rounds: Sequence[ProfilePair],
    subjects: int,
    other_kernel: bool,
    hide: Callable[[str], str],
) -> Why:
    sides = [[_in_microseconds(both[side], hide) for both in rounds] for side in (0, 1)]
    weights = [statistics.fmean(_weigh(both[side]) for both in rounds) for side in (0, 1)]
    means = _find_mean(sides[0]), _find_mean(sides[1])

    wholes = [sum(each.values()) for each in means]

    speeds = [sum(boot.values()) / (wholes[0] or 1) or 1 for boot in sides[0]]

    def choose(kind: str, most: int) -> list[str]:
        both = _add_up([*means[0].items(), *means[1].items()], attrgetter(kind))
        large = (name for name, time in both.items() if time >= _LEAST_TESTED * sum(wholes))
        return sorted(large, key=both.__getitem__, reverse=True)[:most]

    chosen = {kind: choose(kind, most) for kind, most in _TESTED.items()}
    events = list(rounds[0][0].counters)[:_COUNTERS]
    family = subjects * (1 + len(events) + sum(map(len, chosen.values())))

    def test_line(name: str, columns: Sequence[Sequence[float]]) -> Change:
        control, arm = map(statistics.fmean, columns)
        floor = math.hypot(*map(_find_floor, (control, arm), wholes, weights))
        found = estimate([*columns, speeds], _at_usual_speed, family, floor, planned_multiplier)
        return Change(name, control, arm, found.interval)

    def test(key: Callable[[Charge], str], names: Iterable[str]) -> list[Change]:
        sums = [[_add_up(boot.items(), key) for boot in side] for side in sides]
        return [test_line(x, [[boot[x] for boot in side] for side in sums]) for x in names]

    [total] = test(lambda _: "all", ["all"])
    tested = {kind: test(attrgetter(kind), names) for kind, names in chosen.items()}
    least = _NOTABLE * max(abs(x.change) for x in (total, *tested["function"]))
    functions, subsystems, programs = (
        sorted((x for x in lines if x.is_sure and abs(x.change) >= least), key=_size)
        for lines in tested.values()
    )
    homes = _find_homes(means)
    functions = [each._replace(subsystem=homes[each.name]) for each in functions]
    if other_kernel:
        functions = [each for each in functions if _is_no_renaming(each, functions, subsystems)]
    counters, per = _test_counters(rounds, events, family), rounds[0][0].per
    lines = functions, subsystems, programs, counters
    return Why(point, pair, len(rounds), per, total, *lines, other_kernel, means)


def _weigh(profile: Profile) -> float:
    """What one sample stands for."""
    return profile.period * 1e6 / profile.work


def _in_microseconds(profile: Profile, hide: Callable[[str], str]) -> Stacks:
    found: dict[Charge, float] = defaultdict(float)
    weight = _weigh(profile)
    for stack, samples in profile.stacks.items():
        program, _, frames = stack.partition(";")
        found[charge(f"{hide(program)};{frames}")] += samples * weight
    return found


def _find_mean(boots: Sequence[Stacks]) -> Stacks:
    found: dict[Charge, float] = defaultdict(float)
    for boot in boots:
        for stack, time in boot.items():
            found[stack] += time / len(boots)
    return dict(found)


def _add_up(
    stacks: Iterable[tuple[Charge, float]], key: Callable[[Charge], str]
) -> dict[str, float]:
    found: dict[str, float] = defaultdict(float)
    for stack, time in stacks:
        found[key(stack)] += time
    return found


def _find_floor(time: float, whole: float, weight: float) -> float:
    """Few boots can agree by luck, so their spread is at least that of drawing so many samples."""
    return math.sqrt(max(time * (1 - time / (whole or 1)), _FEWEST_SAMPLES * weight) * weight)


def _test_counters(
    rounds: Sequence[ProfilePair], names: Iterable[str], family: int
) -> list[Change]:
    found = []
    for name in names:
        known = [both for both in rounds if all(name in each.counters for each in both)]
        if known:
            columns = [[both[side].counters[name] for both in known] for side in (0, 1)]
            control, arm = map(statistics.fmean, columns)
            floor = control * _COUNTING_FLOOR
            interval = estimate(columns, _difference, family, floor, planned_multiplier).interval
            found.append(Change(name, control, arm, interval))
    return found


def _difference(means: Sequence[float]) -> float:
    return means[1] - means[0]


def _at_usual_speed(means: Sequence[float]) -> float:
    """A round in which the host is slow stretches both arms alike, and their difference too."""
    return _difference(means) / means[2]


def _size(line: Change) -> float:
    return -abs(line.change)


def _find_homes(means: Iterable[Stacks]) -> dict[str, str]:
    """For each function, the subsystem in which its time changed most."""
    changes: dict[tuple[str, str], float] = defaultdict(float)
    for sign, stacks in zip((-1, 1), means, strict=True):
        for stack, time in stacks.items():
            changes[stack.function, stack.subsystem] += sign * time
    return dict(sorted(changes, key=lambda key: abs(changes[key])))


def _is_no_renaming(
    function: Change, functions: Iterable[Change], subsystems: Iterable[Change]
) -> bool:
    """Renaming and inlining only move time within a subsystem. So its whole must have moved too."""
    whole = next((each for each in subsystems if each.name == function.subsystem), None)
    alike = (x.change for x in functions if x.subsystem == function.subsystem)
    together = sum(change for change in alike if change * function.change > 0)
    return whole is not None and whole.change / together >= _WITH_ITS_SUBSYSTEM
