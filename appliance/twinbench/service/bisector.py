"""The detached process of a bisection. It builds the commits, and starts one run after another."""

import logging
import os
import shutil
import signal
import sys
from functools import partial
from pathlib import Path

from twinbench import paths
from twinbench.build.commits import Workshop
from twinbench.campaigns.bisection import Bisector
from twinbench.errors import RunEnded, TwinbenchError
from twinbench.model.status import Failure
from twinbench.progress import Update
from twinbench.service.building import build_between_runs
from twinbench.service.launcher import RunLauncher
from twinbench.store.bisections import read_bisection
from twinbench.store.ownership import private_file

log = logging.getLogger(__name__)


def run_bisection(file: Path, allow_reboot: bool) -> None:
    """Whatever happens, its file ends in a true state."""
    bisection = read_bisection(file)
    search, folder = bisection.search, paths.cache() / "bisections" / bisection.id
    workshop = Workshop(Path(search.tree or ""), search.config, folder)

    def progress(update: Update) -> None:
        log.info("%s", update.line) if update.line else bisector.update(activity=update.step)

    def build(commit: str) -> Path:
        return build_between_runs(partial(workshop.build, commit), progress)

    bisector = Bisector(bisection, RunLauncher(bisection.command, None, allow_reboot), build)
    try:
        bisector.update(pid=os.getpid())
        bisector.update(outcome=bisector.run(), state="finished", activity="")
        shutil.rmtree(folder, ignore_errors=True)
    except KeyboardInterrupt:
        bisector.update(state="stopped", activity="")
    except RunEnded as ended:
        bisector.update(state=ended.state, activity="")
    except TwinbenchError as error:
        bisector.update(state="failed", failure=Failure.of(error), activity="")
    except Exception as error:
        log.exception("the bisection crashed")
        message = f"The bisection met an error that it does not expect: {error!r}"
        failure = Failure(message=message, hint=f"Report it with {private_file(file, '.log')}.")
        bisector.update(state="failed", failure=failure, activity="")


def main(file: str, lock: str, reboot: str) -> None:
    logging.basicConfig(level=logging.DEBUG, format="%(asctime)s %(message)s")
    os.set_inheritable(int(lock), False)  # a runner must not hold the bisection
    signal.signal(signal.SIGINT, signal.default_int_handler)  # the operator's stop
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # a shutdown, which only interrupts it
    run_bisection(Path(file), bool(reboot))


if __name__ == "__main__":
    main(*sys.argv[1:])
