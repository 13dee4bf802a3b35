"""Watching the host: a run goes on only while it stays the same, and says if it is noisy."""

import statistics
from collections.abc import Callable, Sequence

from twinbench.errors import RefusedError
from twinbench.host.facts import read_facts
from twinbench.host.noise import find_power_saving, throttle_count
from twinbench.machines.protocols import Backend
from twinbench.model.host import FIXED_FACTS
from twinbench.model.records import Trial
from twinbench.store.reader import Run
from twinbench.store.writer import RunWriter

_STEAL_LIMIT = 0.02
_START_ANEW = "Its rounds would not be alike. Start a new run; this one's result stays readable."
_OF_THE_KERNEL = ("kernel", "governor", "vulnerabilities")  # a remote host needs a shell for these


def refuse_changed_host(run: RunWriter, backend: Backend) -> None:
    host = run.spec.measured.host
    if not host.placement.cores and (host.accelerator != "qemu" or host.by_boot):
        raise RefusedError(
            "An earlier release began this run, and gave its guests other cores and devices.",
            _START_ANEW,
        )
    if changed := find_host_changes(run, backend, lambda text: run.add_event("warning", text)):
        raise RefusedError(
            f"The host has changed since this run began: {', '.join(changed)}.",
            _START_ANEW,
        )


def find_host_changes(
    run: Run, backend: Backend, warn: Callable[[str], None] = lambda _: None
) -> list[str]:
    host, now = run.spec.measured.host, backend.survey()
    before = {name: getattr(host, name) for name in ("hostname", "accelerator", "versions")}
    changed = [name for name, value in before.items() if getattr(now, name) != value]
    if facts := run.latest_host() or host.facts:
        current = now.facts if now.remote else read_facts()
        known = facts.kernel and current.kernel
        compared = [name for name in FIXED_FACTS if known or name not in _OF_THE_KERNEL]
        changed += facts.find_changes(current, compared)
        if not known and not changed and run.round_seconds():
            warn(
                "twinbench cannot tell whether the host was rebooted into another kernel, or with "
                "other mitigations, before this run went on. If it was, start a new run."
            )
    return changed


def warn_of_noise(run: RunWriter, trials: Sequence[Trial], throttled_before: int | None) -> None:
    if trials and statistics.fmean(trial.steal for trial in trials) > _STEAL_LIMIT:
        run.add_event(
            "warning",
            f"The host kept over {_STEAL_LIMIT:.0%} of the arms' CPU time from them (steal) "
            "in at least one round. Stop other work on the host.",
        )
    if run.spec.measured.host.is_remote:
        return
    if throttle_count() != throttled_before:
        run.add_event("warning", "The CPU was slowed by heat during a round. Cool the host.")
    for name, warning in find_power_saving().items():
        if name not in (known := run.status().noise):
            run.add_event("warning", warning)
            run.update(noise=(*known, name))
