"""twinbench calibrate."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from twinbench.cli.options import connect_option
from twinbench.cli.output import build_progress, json_option, note, show, show_json
from twinbench.errors import InputError, TwinbenchError

if TYPE_CHECKING:
    from twinbench.model.calibration import Calibration

_ANEW = "Start another calibration with --anew."


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--runs", type=click.IntRange(1, 1000), metavar="N", help="A/A runs. Default: 20.")
@click.option(
    "--planted-runs",
    type=click.IntRange(0, 1000),
    metavar="N",
    help="Runs of each planted effect. Default: 5.",
)
@click.option("--report", is_flag=True, help="Print the results so far, and run nothing.")
@click.option("--anew", is_flag=True, help="Start another calibration, and keep the last one.")
@connect_option
@json_option
def calibrate(
    file: Path | None,
    runs: int | None,
    planted_runs: int | None,
    report: bool,
    anew: bool,
    uris: tuple[str, ...],
    as_json: bool,
) -> None:
    """Check the verdicts on this host, with runs whose true change is known.

    A/A runs compare two identical arms for exactly 10 rounds. An interval that excludes zero after
    any round is a false alarm, and at most 2 of 20 runs may have one. Between them come runs in
    which one arm does 10% or 30% more work. They show how often the interval covers the truth, and
    how soon a verdict comes.

    It can take hours. After Ctrl+C or a reboot, the same command goes on where it was; higher
    counts extend it. Every run that was started is reported, and `twinbench report ID` opens it.
    With --report, FILE names a calibration that --anew has set aside.

    Exits 1 if there are too many false alarms, or too few complete runs to tell. With --report,
    only the former.
    """
    from twinbench.report.calibration.as_json import describe_calibration
    from twinbench.report.calibration.as_text import describe_outcome, render
    from twinbench.store import calibration as store
    from twinbench.store.calibration import read_tally

    if report and (anew or uris or runs or planted_runs is not None):
        raise click.UsageError("--report runs nothing, so it takes only --json and FILE.")
    if file and not report:
        raise click.UsageError("FILE is for --report: a calibration that was set aside is over.")
    if len(uris) > 1:
        raise InputError("A calibration is of one host.", "Give --connect once.")
    if report:
        calibration = store.read_calibration(file or store.state_file())
    else:
        with store.owning_calibration():
            calibration = _open(anew, next(iter(uris), None))
            _set_counts(calibration, runs, planted_runs)
            store.save_calibration(calibration)
            _run(calibration)
    tally, others = read_tally(calibration), store.earlier_files()
    show_json(**describe_calibration(tally, others)) if as_json else show(render(tally, others))
    if tally.outcome == "failed":
        hint = "Look for sources of noise with `twinbench doctor`."
        raise TwinbenchError(describe_outcome(tally), hint)
    if tally.outcome == "incomplete" and not report:
        hint = "The same command tries the failed runs again. Or start another with --anew."
        raise TwinbenchError(describe_outcome(tally), hint)


def _open(anew: bool, uri: str | None) -> Calibration:
    from twinbench.campaigns.calibration import propose_effect
    from twinbench.model.calibration import Calibration
    from twinbench.store.calibration import read_calibration, set_aside, state_file

    if state_file().exists() and not anew:
        calibration = read_calibration(state_file())
        if uri not in (None, calibration.uri):
            raise InputError(f"The calibration so far is of {calibration.uri}.", _ANEW)
        return calibration
    bench = propose_effect(0, uri).bench  # an unfit host shows before anything is stored
    if bench.why_emulated:
        note(f"NO HARDWARE VIRTUALIZATION: guests will be emulated. {bench.why_emulated}")
    if state_file().exists():
        note(f"The last calibration is kept: twinbench calibrate --report {set_aside()}")
    return Calibration(uri=bench.uri)


def _set_counts(calibration: Calibration, runs: int | None, planted_runs: int | None) -> None:
    """Lowering one would let an operator end on a run of luck, and so would more A/A runs after a
    failure, since they raise the allowance."""
    from twinbench.store.calibration import read_tally

    if runs and runs > calibration.runs and read_tally(calibration).outcome == "failed":
        raise InputError("This calibration has failed, and more runs cannot undo that.", _ANEW)
    for name, count in (("runs", runs), ("planted_runs", planted_runs)):
        if count is None:
            continue
        if calibration.entries and count < (before := getattr(calibration, name)):
            option = f"--{name.replace('_', '-')}"
            raise InputError(f"{option} is {before} in this calibration, and can only rise.", _ANEW)
        setattr(calibration, name, count)


def _run(calibration: Calibration) -> None:
    from twinbench.analysis.calibration import count_runs
    from twinbench.campaigns.calibration import GO_ON, run_calibration
    from twinbench.report.calibration.as_text import describe_run
    from twinbench.store.calibration import read_known_run

    total, entries = count_runs(calibration), calibration.entries
    left = f"Going on from run {len(entries)} of {total}" if entries else f"There are {total} runs"
    note(f"{left}. Watch one: twinbench attach last")
    try:
        with build_progress() as progress:
            for entry in run_calibration(calibration, ["twinbench", *sys.argv[1:]], progress):
                line = describe_run(read_known_run(entry))
                progress(f"Run {entries.index(entry) + 1} of {total}, {line}", "")
    except KeyboardInterrupt:
        raise TwinbenchError("Interrupted; complete rounds are kept.", GO_ON) from None


COMMANDS: tuple[click.Command, ...] = (calibrate,)
