"""Reports on the appliance: kept beside the runs, and copied to where any laptop can read them."""

import re
import shutil
import socket
from pathlib import Path

from twinbench.appliance.notices import add_error, add_notice, read_notices
from twinbench.errors import TwinbenchError
from twinbench.files import write_durably
from twinbench.host.appliance import REPORTS, STICK, at, is_volatile, writable
from twinbench.host.kernel_files import read_text
from twinbench.report.formats import FORMATS, render, suffix_of
from twinbench.store.catalog import run_files
from twinbench.store.copying import copy_run
from twinbench.store.ownership import is_owned, private_file
from twinbench.store.reader import Run
from twinbench.store.results import read_result


def deliver_reports() -> None:
    """Of each run that has ended, or gone on, since its last. One taken off the stick stays off."""
    for run_file in run_files():
        receipt = private_file(run_file, ".delivered")
        try:
            if not is_owned(run_file):
                _deliver(run_file, receipt)
        except TwinbenchError as error:
            add_error(error, f"The report of run {run_file.stem} was not delivered: ")
        except OSError as error:
            add_notice(
                f"The report of run {run_file.stem} was not delivered: {error.strerror}. "
                "Make room on the stick, and the next boot will try again."
            )


def deliver_notices() -> None:
    """For a host that nobody watches. The file gathers those of all its boots."""
    file = at(STICK, "reports", f"{socket.gethostname()}-notices.txt")
    known = (read_text(file) or "").splitlines()
    if is_volatile() or not (new := [each for each in read_notices() if each not in known]):
        return
    try:
        with writable(STICK):
            file.parent.mkdir(exist_ok=True)
            file.write_text("".join(f"{notice}\n" for notice in (*known, *new)))
    except (OSError, TwinbenchError):
        add_notice("These notices cannot be written to the stick. It may be full or damaged.")


def _deliver(run_file: Path, receipt: Path) -> None:
    with Run(run_file) as run:
        stage = f"{run.status().state} {len(run.round_seconds())}"
        if receipt.exists() and receipt.read_text() == stage:
            return
        result = read_result(run)
    spec = result.spec
    host = spec.host.hostname if spec.host else spec.host_name
    name = re.sub(r"[^\w.-]+", "_", f"{host}-{Path(spec.plan.source).stem}-{spec.id}")
    folder = at(REPORTS, name)
    folder.mkdir(parents=True, exist_ok=True)
    for kind in FORMATS:
        write_durably(folder / f"report{suffix_of(kind)}", f"{render(kind, [result])}\n")
    copy_run(run_file, folder / run_file.name)
    if not is_volatile():
        with writable(STICK) as stick:
            (copy := stick / "reports" / name).mkdir(parents=True, exist_ok=True)
            for file in folder.iterdir():
                shutil.copyfile(file, copy / file.name)
    receipt.parent.mkdir(mode=0o700, exist_ok=True)
    receipt.write_text(stage)
    where = f"/{REPORTS}/{name}" if is_volatile() else f"reports/{name} on the stick"
    add_notice(f"Run {spec.id}: {result.status.state}. Its report is in {where}.")
