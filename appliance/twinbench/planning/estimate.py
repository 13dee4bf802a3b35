"""Roughly how long a round will take, before one has been timed."""

import math
from collections.abc import Sequence

from twinbench.model.host import HostSetup
from twinbench.plan.model import Arm, Plan
from twinbench.workloads.points import Point

# Seconds under emulation; hardware virtualization is taken as this many times faster.
_HARDWARE_FACTOR = 5
_BOOT = {"lean": 10, "xen-pv": 100, "xen-pvh": 110, "xen-hvm": 170, "own image": 70}
_REBOOT = 180  # of the host: a server spends as long in its firmware as an emulator does booting
_SERVER_START = 10
_ASIDE = 0.5
_AROUND_TRIAL = 0.06
_AROUND_DRIVER_TRIAL = 0.5


def estimate_round(plan: Plan, points: Sequence[Point], bench: HostSetup) -> float:
    speed = 1 if bench.why_emulated else _HARDWARE_FACTOR
    cores, arms = len(bench.placement.all_cpus), len(plan.arms)
    guests = arms + any(point.definition.needs_driver for point in points)
    overhead: float = max(_boot(arm, bench) for arm in plan.arms) * math.ceil(guests / cores)
    if bench.by_boot:
        overhead = sum(_boot(arm, bench) + _REBOOT * speed for arm in plan.arms)
    measuring, serving = 0.0, None
    for point in points:
        definition, sizing = point.definition, point.sizing
        count = sizing.trials + sizing.warmup + bool(definition.trial.operations)
        if definition.server and serving != point.service_key(definition.server):
            count += sizing.first_warmup
            overhead += _SERVER_START * math.ceil(arms / cores)
        serving = point.service_key(definition.server)
        asides = len(list(filter(None, (definition.trial.before, definition.trial.after))))
        around = _AROUND_DRIVER_TRIAL if definition.needs_driver else _AROUND_TRIAL
        measuring += arms * count * sizing.seconds
        overhead += arms * count * (around + asides * _ASIDE)
    return measuring + overhead / speed


def _boot(arm: Arm, bench: HostSetup) -> int:
    if arm.image:
        return _BOOT["own image"]
    return _BOOT.get(arm.virt if bench.nested else "lean", _BOOT["lean"])
