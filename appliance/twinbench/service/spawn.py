"""The processes that outlive the terminal: a run's runner, and a bisection's."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from twinbench import paths
from twinbench.execution.control import listen
from twinbench.store.ownership import private_file

_PYTHON = (sys.executable, "-P", "-m")
_RUNNER = "twinbench.execution"
# Its input closes when the runner ends, which leaves its socket behind only if it was killed.
_TIDY_UP = 'exec 3<&0; { read -r _ <&3; [ -S "$0" ] && exec "$@"; } &'


def spawn_runner(run_file: Path, lock: int, *places: int) -> None:
    """The runner inherits the lock, so the run is never seen running without an owner."""
    with listen(run_file) as listener:
        watched, held = os.pipe()
        try:
            socket = private_file(run_file, ".sock")
            tidy = [*_PYTHON, "twinbench.store.leftovers", run_file]
            _start(run_file, [_TIDY_UP, socket, *tidy], watched, ())
            descriptors = (lock, listener.fileno(), *places)
            spawn_detached(_RUNNER, run_file, descriptors, held=held)
        finally:
            os.close(watched)
            os.close(held)


def spawn_detached(
    module: str, file: Path, descriptors: Sequence[int], *words: str, held: int | None = None
) -> None:
    """It is told its file, its descriptors and the words. It also inherits `held`."""
    command = [*_PYTHON, module, file, *map(str, descriptors), *words]
    inherited = [*descriptors, *filter(None, [held])]
    _start(file, ['"$@" &', "sh", *command], subprocess.DEVNULL, inherited)


def _start(file: Path, script: Sequence[object], stdin: int, descriptors: Sequence[int]) -> None:
    """Through a shell that exits at once, so that the process is no child of ours."""
    folders = {"TWINBENCH_HOME": str(paths.home()), "TWINBENCH_CACHE": str(paths.cache())}
    with private_file(file, ".log").open("ab") as log:
        subprocess.run(
            ["sh", "-c", *map(str, script)],
            cwd="/",
            env=os.environ | folders,
            stdin=stdin,
            stdout=log,
            stderr=log,
            pass_fds=descriptors,
            start_new_session=True,
            check=True,
        )
