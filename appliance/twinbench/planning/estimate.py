"""Roughly how long a round will take, before one has been timed."""

import math
from collections.abc import Sequence

from twinbench.machines.protocols import Fit
from twinbench.workloads.open_loop import PROBES
from twinbench.workloads.points import Point

# Seconds under emulation; hardware virtualization is taken as this many times faster.
_HARDWARE_FACTOR = 5
_REBOOT = 180  # of the host: a server spends as long in its firmware as an emulator does booting
_VM_REBOOT = 60
_SERVER_START = 10
_ASIDE = 0.5
_AROUND_TRIAL = 0.06
_AROUND_DRIVER_TRIAL = 0.5


def estimate_round(fit: Fit, points: Sequence[Point]) -> float:
    host, boots = fit.host, fit.boot_seconds.values()
    speed = 1 if host.why_emulated else _HARDWARE_FACTOR
    cores, arms = len(host.placement.all_cpus), len(boots)
    counts = [host.placement.count_guests(arm) for arm in fit.plan.arms]
    drivers = any(x.definition.needs_driver for x in points) * max(x.copies for x in counts)
    turns = [[sum(x)] for x in counts] if host.in_turns else [list(map(sum, counts))]
    overhead = sum(max(boots) * math.ceil((sum(guests) + drivers) / cores) for guests in turns)
    if host.by_boot:
        overhead = (
            sum(boots)
            + arms * (_VM_REBOOT if host.machines and host.host_is_guest else _REBOOT) * speed
        )
    measuring, serving = 0.0, None
    for point in points:
        definition, sizing = point.definition, point.sizing
        count = sizing.trials + sizing.warmup + definition.counts_operations
        if point.slo:
            count = PROBES * sizing.trials + sizing.warmup
        if definition.server and serving != point.service_key(definition.server):
            count += sizing.first_warmup
            overhead += _SERVER_START * math.ceil(arms / cores)
        serving = point.service_key(definition.server)
        asides = len(list(filter(None, (definition.trial.before, definition.trial.after))))
        around = _AROUND_DRIVER_TRIAL if definition.needs_driver else _AROUND_TRIAL
        measuring += arms * count * sizing.seconds
        overhead += arms * count * (around + asides * _ASIDE)
    return measuring + overhead / speed
