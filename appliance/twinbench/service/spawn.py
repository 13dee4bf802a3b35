"""The runner's process, which outlives the terminal."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from twinbench import paths
from twinbench.execution.control import listen
from twinbench.store.ownership import private_file

_PYTHON = (sys.executable, "-P", "-m")
_RUNNER = (*_PYTHON, "twinbench.execution")
# Its input closes when the runner ends, which leaves its socket behind only if it was killed.
_TIDY_UP = 'exec 3<&0; { read -r _ <&3; [ -S "$0" ] && exec "$@"; } &'


def spawn_runner(run_file: Path, lock: int, *places: int) -> None:
    """The runner inherits the lock, so the run is never seen running without an owner."""
    folders = {"TWINBENCH_HOME": str(paths.home()), "TWINBENCH_CACHE": str(paths.cache())}
    with listen(run_file) as listener, private_file(run_file, ".log").open("ab") as log:
        descriptors = (lock, listener.fileno(), *places)
        # Through a shell that exits at once, so that neither process is a child of ours.
        start = partial(
            subprocess.run,
            cwd="/",
            env=os.environ | folders,
            stdout=log,
            stderr=log,
            start_new_session=True,
            check=True,
        )
        watched, held = os.pipe()
        try:
            socket = private_file(run_file, ".sock")
            tidy = [*_PYTHON, "twinbench.store.leftovers", run_file]
            start(["sh", "-c", _TIDY_UP, socket, *tidy], stdin=watched)
            start(
                ["sh", "-c", '"$@" &', "sh", *_RUNNER, run_file, *map(str, descriptors)],
                stdin=subprocess.DEVNULL,
                pass_fds=(*descriptors, held),
            )
        finally:
            os.close(watched)
            os.close(held)
