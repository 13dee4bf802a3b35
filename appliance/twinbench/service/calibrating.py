"""Starting a calibration, or going on with the one that is stored."""

from collections.abc import Callable, Mapping, Sequence

from twinbench.analysis.calibration import count_runs
from twinbench.campaigns.calibration import GO_ON, propose_effect, run_calibration
from twinbench.errors import InputError, TwinbenchError
from twinbench.model.calibration import Calibration
from twinbench.progress import Progress, Update
from twinbench.report.calibration.as_text import describe_run
from twinbench.service.launcher import RunLauncher
from twinbench.store import calibration as store

_ANEW = "Start another calibration with --anew."


def run_on_host(
    uri: str | None,
    anew: bool,
    counts: Mapping[str, int | None],
    command: Sequence[str],
    progress: Progress,
    note: Callable[[str], None],
) -> Calibration:
    with store.owning_calibration():
        calibration = _open(anew, uri, note)
        _set_counts(calibration, **counts)
        store.save_calibration(calibration)
        total, entries = count_runs(calibration), calibration.entries
        left = (
            f"Going on from run {len(entries)} of {total}" if entries else f"There are {total} runs"
        )
        note(f"{left}. Watch one: twinbench attach last")
        try:
            for entry in run_calibration(calibration, RunLauncher(command, progress)):
                line = describe_run(store.read_known_run(entry))
                progress(Update(f"Run {entries.index(entry) + 1} of {total}, {line}"))
        except KeyboardInterrupt:
            raise TwinbenchError("Interrupted; complete rounds are kept.", GO_ON) from None
    return calibration


def _open(anew: bool, uri: str | None, note: Callable[[str], None]) -> Calibration:

    if store.state_file().exists() and not anew:
        calibration = store.read_calibration(store.state_file())
        if uri not in (None, calibration.uri):
            raise InputError(f"The calibration so far is of {calibration.uri}.", _ANEW)
        return calibration
    host = propose_effect(0, uri).host  # an unfit host shows before anything is stored
    if host.why_emulated:
        note(f"NO HARDWARE VIRTUALIZATION: guests will be emulated. {host.why_emulated}")
    if store.state_file().exists():
        note(f"The last calibration is kept: twinbench calibrate --report {store.set_aside()}")
    return Calibration(uri=host.uri)


def _set_counts(calibration: Calibration, runs: int | None, planted_runs: int | None) -> None:
    """Lowering one would let an operator end on a run of luck, and so would more A/A runs after a
    failure, since they raise the allowance."""

    if runs and runs > calibration.runs and store.read_tally(calibration).outcome == "failed":
        raise InputError("This calibration has failed, and more runs cannot undo that.", _ANEW)
    for name, count in (("runs", runs), ("planted_runs", planted_runs)):
        if count is None:
            continue
        if calibration.entries and count < (before := getattr(calibration, name)):
            option = f"--{name.replace('_', '-')}"
            raise InputError(f"{option} is {before} in this calibration, and can only rise.", _ANEW)
        setattr(calibration, name, count)
