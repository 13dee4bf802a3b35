"""A run's result, read so that the next reading takes only what is new."""

import contextlib
from collections.abc import Iterable, Mapping

from twinbench.analysis.hiding import Hider
from twinbench.analysis.probes import find_probes
from twinbench.analysis.result import Result, make_result
from twinbench.errors import StoreError
from twinbench.model.attachments import ArmSettings
from twinbench.model.host import HostFacts
from twinbench.model.records import Invalid, Probe, RunRecords, Trial
from twinbench.model.status import LIVE_STATES
from twinbench.model.usage import Usage, add_usage
from twinbench.store.profiles import Profiles, read_own_profiles, read_profiles_of
from twinbench.store.reader import Run
from twinbench.store.schema import explained


def read_result(run: Run, earlier: Result | None = None) -> Result:
    """Given an `earlier` result of the same file, it reads and judges only what has come since."""
    live = run.is_live()
    with run.snapshot(), explained(run.path):
        spec, status, host = run.spec, run.status(live), run.latest_host() or HostFacts()
        if earlier and earlier.hider.stored != spec:
            earlier = None
        known = earlier.records if earlier else RunRecords()
        records = _catch_up(known, run, live=status.state in LIVE_STATES)
    hider = earlier.hider if earlier else Hider(spec)
    return make_result(run.path, hider, status, host, records, earlier)


def _catch_up(known: RunRecords, run: Run, live: bool) -> RunRecords:
    """Inside a snapshot. Parts with nothing new are passed on as they are."""
    last_round = len(known.rounds)
    running = run.running_attempt() if live else None
    discarded = run.last_discarded(known.last_attempt) or known.last_discarded
    if known.last_trial and discarded == known.last_discarded:
        invalid = _add_invalid(known.invalid, run.invalid_trials(after=known.last_trial))
    else:  # from the start, since a discarded attempt takes its trials back
        invalid = tuple(run.invalid_trials())
    deltas = known.deltas
    if new := run.stored_deltas(after_round=last_round):
        deltas = {**deltas, **{key: deltas.get(key, {}) | new[key] for key in new}}
    return RunRecords(
        rounds={**known.rounds, **run.rounds(after=last_round)},
        deltas=deltas,
        under_way=_add_trials(known, run, running) if running else {},
        invalid=invalid,
        boots=dict(sorted({**known.boots, **run.latest_boots(known.last_attempt)}.items())),
        events=(*known.events, *run.events(after=known.events[-1].id if known.events else 0)),
        usage=_add_usage(known, run),
        probes=_add_probes(known, run),
        settings=_add_settings(known, run),
        profiles=_add_profiles(known, run, live),
        running=running,
        last_attempt=run.last_id("attempts"),
        last_discarded=discarded,
        # An ended run still has its result if only its trials are damaged.
        last_trial=run.last_id("trials") if live else 0,
    )


def _add_trials(known: RunRecords, run: Run, attempt: int) -> Mapping[int, tuple[Trial, ...]]:
    trials, after = (known.under_way, known.last_trial) if attempt == known.running else ({}, 0)
    new: dict[int, list[Trial]] = {}
    for trial in run.trials(attempt, after=after):
        new.setdefault(trial.point, []).append(trial)
    return {**trials, **{point: (*trials.get(point, ()), *new[point]) for point in new}}


def _add_usage(known: RunRecords, run: Run) -> Mapping[tuple[int, str], Usage]:
    """Only trials hold it, so other runs do without, and so does a round that is damaged."""
    if not (run.spec.on_machines or run.spec.has_own_driver):
        return {}
    usage = dict(known.usage)
    for _, attempt in run.complete_attempts()[len(known.rounds) :]:
        found: dict[tuple[int, str], list[Usage]] = {}
        with contextlib.suppress(StoreError):
            for trial in (each for each in run.trials(attempt) if not each.warmup):
                found.setdefault((trial.point, trial.arm), []).append(trial.usage)
        usage |= {key: add_usage([usage.get(key, Usage()), *new]) for key, new in found.items()}
    return usage


def _add_probes(known: RunRecords, run: Run) -> Mapping[tuple[int, str], tuple[Probe, ...]]:
    if not any(point.slo for point in run.spec.points):
        return {}
    probes = dict(known.probes)
    for _, attempt in run.complete_attempts()[len(known.rounds) :]:
        with contextlib.suppress(StoreError):
            for key, new in find_probes(run.spec, run.trials(attempt)).items():
                probes[key] = (*probes.get(key, ()), *new)
    return probes


def _add_settings(known: RunRecords, run: Run) -> Mapping[str, ArmSettings]:
    due = (arm.name for arm in run.spec.plan.arms if arm.name not in known.settings)
    new = {arm: found for arm in due if (found := run.arm_settings(arm))}
    return {**known.settings, **new} if new else known.settings


def _add_profiles(known: RunRecords, run: Run, live: bool) -> Profiles:
    """A viewer that stays on a run does not see its later profiles, which are large to read."""
    if run.spec.explains:
        return read_own_profiles(run, known.profiles, len(known.rounds))
    return known.profiles if live or known.last_attempt else read_profiles_of(run)


def _add_invalid(known: Iterable[Invalid], new: Iterable[Invalid]) -> tuple[Invalid, ...]:
    found: dict[tuple[int, str], Invalid] = {}
    for point, arm, count, reason in (*known, *new):
        before, first_reason = found.get((point, arm), (point, arm, 0, reason))[2:]
        found[point, arm] = point, arm, before + count, first_reason
    return tuple(sorted(found.values()))
