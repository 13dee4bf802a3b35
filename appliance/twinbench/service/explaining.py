"""Starting the profile of a run, or going on with one."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from twinbench.analysis.result import Result
from twinbench.build.boot_files import find_stored_image
from twinbench.campaigns.explanation import choose_subjects, specify_profile
from twinbench.errors import InputError, RefusedError, StoreError
from twinbench.execution.host_watch import find_host_changes
from twinbench.host.secrets import read_secrets
from twinbench.machines.registry import open_backend
from twinbench.model.attachments import Subject
from twinbench.model.requests import Order
from twinbench.service.consent import require_consent
from twinbench.service.starting import store_and_launch
from twinbench.service.steering import steer
from twinbench.stats.interval import PLANNED_ROUNDS
from twinbench.store.catalog import run_file_of
from twinbench.store.profiles import find_profiling_runs, name_profiling_runs
from twinbench.store.reader import Run
from twinbench.store.results import read_result


class ExplainOptions(NamedTuple):
    workloads: Sequence[str] = ()
    everything: bool = False
    rounds: int | None = None  # more of them
    allow_reboot: bool = False


def start_explaining(
    run_file: Path, options: ExplainOptions, command: Sequence[str]
) -> Path | None:
    """The profiling run, which may have finished long ago. None if nothing moved."""
    with Run(run_file) as run:
        result, files = read_result(run), run.files()
        _refuse(result)
        subjects = choose_subjects(result, options.workloads, options.everything)
        if not subjects:
            return None
        earlier = find_profiling_runs(run.spec.id, run_file)
        if same := next((file for file in earlier[::-1] if _covers(file, subjects)), None):
            _go_on(same, options)
            return same
        spec, built = run.spec, run.spec.built
        assert built
        find_stored_image(built)
        read_secrets(spec.plan)
        if changed := find_host_changes(run, open_backend(spec.measured.host.uri)):
            raise RefusedError(
                f"The host has changed since run {spec.id}: {', '.join(changed)}.",
                "A profile would describe something else. Run the plan again, and explain that.",
            )
    require_consent(spec.measured.host.rebooted, options.allow_reboot)
    name = next(islice(name_profiling_runs(spec.id), len(earlier), None))
    profile, status = specify_profile(
        result, subjects, name, command, options.rounds or PLANNED_ROUNDS
    )
    store_and_launch(run_file_of(name), profile, status, files)
    return run_file_of(name)


def _refuse(result: Result) -> None:
    spec = result.spec
    if spec.imported:
        raise InputError(
            f"Run {spec.id} was imported, so twinbench cannot boot its arms.",
            "Measure them with a plan, and explain that run.",
        )
    if spec.explains:
        hint = f"Explain the run that it belongs to: twinbench explain {spec.explains.run}"
        raise InputError(f"Run {spec.id} is a profile itself.", hint)
    if result.live:
        hint = f"Wait for it, or end it: twinbench stop {spec.id}"
        raise InputError(f"Run {spec.id} is still under way.", hint)
    if not result.rounds:
        hint = f"Measure first: twinbench resume {spec.id}"
        raise InputError(f"Run {spec.id} has no complete round.", hint)


def _covers(run_file: Path, subjects: Sequence[Subject]) -> bool:
    try:
        with Run(run_file) as run:
            explains = run.spec.explains
    except StoreError:
        return False
    own = (
        [x._replace(point=explains.points[x.point]) for x in explains.subjects] if explains else []
    )
    return set(subjects) <= set(own)


def _go_on(run_file: Path, options: ExplainOptions) -> None:
    with Run(run_file) as run:
        state = run.status().state
    if options.rounds or state not in ("running", "finished"):
        steer([run_file], Order("resume", options.rounds, allow_reboot=options.allow_reboot))
