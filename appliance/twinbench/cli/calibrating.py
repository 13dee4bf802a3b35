"""twinbench calibrate."""

from pathlib import Path

import click

from twinbench.cli.options import host_option, typed_command
from twinbench.cli.output import build_progress, json_option, note, show, show_json
from twinbench.errors import TwinbenchError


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
@host_option("The libvirt to calibrate.", "Give --connect once.")
@json_option
def calibrate(
    file: Path | None,
    report: bool,
    anew: bool,
    uri: str | None,
    as_json: bool,
    **counts: int | None,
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

    if report and (anew or uri or any(count is not None for count in counts.values())):
        raise click.UsageError("--report runs nothing, so it takes only --json and FILE.")
    if file and not report:
        raise click.UsageError("FILE is for --report: a calibration that was set aside is over.")
    if report:
        calibration = store.read_calibration(file or store.state_file())
    else:
        from twinbench.service.calibrating import run_on_host

        with build_progress() as progress:
            calibration = run_on_host(uri, anew, counts, typed_command(), progress, note)
    tally, others = store.read_tally(calibration), store.earlier_files()
    show_json(**describe_calibration(tally, others)) if as_json else show(render(tally, others))
    if tally.outcome == "failed":
        hint = "Look for sources of noise with `twinbench doctor`."
        raise TwinbenchError(describe_outcome(tally), hint)
    if tally.outcome == "incomplete" and not report:
        hint = "The same command tries the failed runs again. Or start another with --anew."
        raise TwinbenchError(describe_outcome(tally), hint)
