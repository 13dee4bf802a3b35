"""A calibration's runs, one after another. Each is an ordinary run with a runner of its own."""

from collections import Counter
from collections.abc import Iterator

from twinbench.campaigns.launcher import Launcher
from twinbench.errors import RefusedError, StoreError, TwinbenchError
from twinbench.model.calibration import Calibration, CalibrationRun
from twinbench.model.requests import PlanFile, RunOptions
from twinbench.planning.proposal import Proposal, propose
from twinbench.stats.calibration import AA_ROUNDS, order_runs
from twinbench.store.calibration import save_calibration
from twinbench.store.catalog import new_run_file, run_file_of
from twinbench.store.summary import summarise

GO_ON = "Go on with the calibration: twinbench calibrate"
_FAILURES_IN_A_ROW = 2  # of new runs; a broken host must not use up the rest


def propose_effect(effect: float, uri: str | None) -> Proposal:
    what = f"{effect:.0%} more work" if effect else "two identical arms"
    arms = {"a": {}, "b": {"env": {"TB_WORK": f"{1 + effect:g}"}} if effect else {}}
    document = {"title": f"Calibration: {what}", "workloads": ["compute"], "arms": arms}
    options = RunOptions(rounds=None if effect else AA_ROUNDS)
    return propose(PlanFile.made("calibrate", document), options, uri)


def run_calibration(calibration: Calibration, launcher: Launcher) -> Iterator[CalibrationRun]:
    """Yields each run that was not yet finished, once it has ended or been passed over."""
    failures = 0
    for entry in _entries(calibration):
        file = run_file_of(entry.run)
        is_new = not (entry.launched or file.exists())
        if not is_new and _state_of(entry) == "finished":
            continue
        try:
            if is_new:
                proposal = propose_effect(entry.effect, calibration.uri)
                if entry not in calibration.entries:
                    calibration.entries.append(entry)
                    save_calibration(calibration)
                launcher.start(file, proposal)
            else:
                _resume(entry, launcher)
            entry.launched = True
            save_calibration(calibration)
            launcher.wait(file)
        except KeyboardInterrupt:
            launcher.wait(file, interrupt=True)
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


def _resume(entry: CalibrationRun, launcher: Launcher) -> None:
    """Never starts it afresh, which would be a way to be rid of a bad result."""
    entry.refusal = None
    if _state_of(entry) not in (None, "running"):
        try:
            launcher.resume(run_file_of(entry.run))
        except (RefusedError, StoreError) as error:
            entry.refusal = error.message
