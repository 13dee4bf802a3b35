"""A calibration's runs, one after another. Each is an ordinary run with a runner of its own."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import tomlkit

from twinbench.build.cache import Progress
from twinbench.errors import RefusedError, StoreError, TwinbenchError
from twinbench.execution.control import send_command
from twinbench.model.calibration import Calibration, CalibrationRun
from twinbench.plan.reader import read_plan
from twinbench.planning.plan_files import PlanFile
from twinbench.planning.proposal import Options, Proposal, propose
from twinbench.service.starting import launch_run, resume_run, specify_run
from twinbench.stats.calibration import AA_ROUNDS, order_runs
from twinbench.store.calibration import save_calibration
from twinbench.store.catalog import new_run_file, run_file_of
from twinbench.store.ownership import is_owned
from twinbench.store.summary import summarise

GO_ON = "Go on with the calibration: twinbench calibrate"
_POLL_SECONDS = 0.5
_FAILURES_IN_A_ROW = 2  # of new runs; a broken host must not use up the rest


def plan_for_effect(effect: float) -> PlanFile:
    what = f"{effect:.0%} more work" if effect else "two identical arms"
    planted = {"env": {"TB_WORK": f"{1 + effect:g}"}} if effect else {}
    text = tomlkit.dumps(
        {
            "title": f"Calibration: {what}",
            "workloads": ["compute"],
            "arms": {"a": {}, "b": planted},
        }
    )
    return PlanFile(read_plan(text, "calibrate"), text, Path.cwd())


def propose_effect(effect: float, uri: str | None) -> Proposal:
    return propose(plan_for_effect(effect), Options(rounds=None if effect else AA_ROUNDS, uri=uri))


def run_calibration(
    calibration: Calibration, command: Sequence[str], progress: Progress
) -> Iterator[CalibrationRun]:
    """Yields each run that was not yet finished, once it has ended or been passed over."""
    failures = 0
    for entry in _entries(calibration):
        is_new = not (entry.launched or run_file_of(entry.run).exists())
        if not is_new and _state_of(entry) == "finished":
            continue
        try:
            if is_new:
                _launch(calibration, entry, command, progress)
            else:
                _resume(entry)
            entry.launched = True
            save_calibration(calibration)
            _wait_for(run_file_of(entry.run))
        except KeyboardInterrupt:
            with contextlib.suppress(TwinbenchError):  # it has not begun, or has just ended
                send_command(run_file_of(entry.run), "interrupt")
            _wait_for(run_file_of(entry.run))
            raise
        yield entry
        state = _state_of(entry)
        if state in ("stopped", "interrupted") and not entry.refusal:
            raise TwinbenchError(f"Run {entry.run} was {state}.", GO_ON)
        failures = failures + 1 if is_new and state == "failed" else 0
        if failures == _FAILURES_IN_A_ROW:
            raise TwinbenchError(f"{failures} runs in a row failed.", f"Mend the cause. {GO_ON}")


def _state_of(entry: CalibrationRun) -> str | None:
    return summarise(run_file_of(entry.run)).state if run_file_of(entry.run).exists() else None


def _entries(calibration: Calibration) -> Iterator[CalibrationRun]:
    """Those stored, then a new one for each run that is still due."""
    yield from list(calibration.entries)
    stored = Counter(entry.effect for entry in calibration.entries)
    for effect in order_runs(calibration.runs, calibration.planted_runs):
        stored[effect] -= 1
        if stored[effect] < 0:
            yield CalibrationRun(run=new_run_file().stem, effect=effect)


def _launch(
    calibration: Calibration, entry: CalibrationRun, command: Sequence[str], progress: Progress
) -> None:
    proposal = propose_effect(entry.effect, calibration.uri)
    spec = specify_run(proposal, entry.run, command)
    if entry not in calibration.entries:
        calibration.entries.append(entry)
        save_calibration(calibration)
    launch_run(run_file_of(entry.run), spec, proposal, progress)


def _resume(entry: CalibrationRun) -> None:
    """Never starts it afresh, which would be a way to be rid of a bad result."""
    entry.refusal = None
    if _state_of(entry) not in (None, "running"):
        try:
            resume_run(run_file_of(entry.run), None)
        except (RefusedError, StoreError) as error:
            entry.refusal = error.message


def _wait_for(run_file: Path) -> None:
    while is_owned(run_file):
        time.sleep(_POLL_SECONDS)
