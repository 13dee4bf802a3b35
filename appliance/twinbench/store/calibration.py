"""A calibration's file, and its runs as analysis needs them."""

import contextlib
from collections.abc import Iterator
from itertools import accumulate, count
from pathlib import Path

from pydantic import ValidationError

from twinbench import paths
from twinbench.analysis.calibration import KnownRun, Tally
from twinbench.analysis.result import Result
from twinbench.analysis.rows import judge_each_round
from twinbench.errors import InputError, StoreError
from twinbench.files import write_durably
from twinbench.model.calibration import Calibration, CalibrationRun
from twinbench.stats.calibration import Course, Look, find_usual_change
from twinbench.store.catalog import run_file_of
from twinbench.store.ownership import owning
from twinbench.store.reader import Run
from twinbench.store.results import read_result


def state_file() -> Path:
    return paths.home() / "calibration.json"


def earlier_files() -> list[Path]:
    return sorted(paths.home().glob("calibration-*.json"))


def read_calibration(path: Path) -> Calibration:
    hint = "Restore it from a copy, or start another: twinbench calibrate --anew"
    try:
        calibration = Calibration.model_validate_json(path.read_bytes())
    except FileNotFoundError as error:
        raise InputError(
            f"There is no calibration at {path}.", "Start one: twinbench calibrate"
        ) from error
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}.", hint) from error
    except ValidationError as error:
        raise StoreError(f"{path} is damaged, or from a newer twinbench.", hint) from error
    if "entries" not in calibration.model_fields_set:
        raise StoreError(f"{path} is not a calibration.", hint)
    return calibration


def save_calibration(calibration: Calibration) -> None:
    hint = "Make room or mend its permissions, then give the same command again."
    with StoreError.explaining(f"Cannot write {state_file()}", hint):
        write_durably(state_file(), calibration.model_dump_json(indent=1))


def set_aside() -> Path:
    """Returns where the current calibration's file now is."""
    names = (paths.home() / f"calibration-{number}.json" for number in count(1))
    return state_file().rename(next(name for name in names if not name.exists()))


@contextlib.contextmanager
def owning_calibration() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(owning(state_file()))
        except InputError as error:
            hint = "See how far it is: twinbench calibrate --report"
            raise InputError("Another `twinbench calibrate` is running.", hint) from error
        yield


def read_known_run(entry: CalibrationRun) -> KnownRun:
    if not run_file_of(entry.run).exists():
        if entry.launched:
            return KnownRun(entry.run, "missing", Course(entry.effect), "Its file is gone.")
        return KnownRun(entry.run, "starting", Course(entry.effect))
    try:
        with Run(run_file_of(entry.run)) as run:
            result = read_result(run)
            course = Course(entry.effect, _find_looks(run, result))
    except StoreError as error:
        return KnownRun(entry.run, "damaged", Course(entry.effect), error.message)
    state, failure = result.status.state, result.status.failure
    problems = [*result.status.dropped.values(), *([failure.message] if failure else [])]
    if entry.refusal and state != "finished" and not result.live:
        problems.append(f"It cannot be resumed. {entry.refusal}")
    return KnownRun(entry.run, state, course, " ".join(problems) or None, result)


def _find_looks(run: Run, result: Result) -> tuple[Look, ...]:
    row, attempts = result.primary_rows[0], dict(run.complete_attempts())
    seconds = list(accumulate(result.round_seconds))
    looks = []
    for number, _, judgement in judge_each_round(row, result.deltas):
        trials = [trial for trial in run.trials(attempts[number]) if not trial.warmup]
        a, b = (
            [trial.valid_value(row.metric.name) for trial in trials if trial.arm == arm]
            for arm in (row.comparison.control, row.comparison.arm)
        )
        looks.append(Look(number, seconds[number - 1], judgement, find_usual_change(a, b)))
    return tuple(looks)


def read_tally(calibration: Calibration) -> Tally:
    return Tally(calibration, list(map(read_known_run, calibration.entries)))
