"""Keeps a runner, and the ssh that it starts, off the cores that this machine is measuring on."""

import contextlib
import os

from twinbench.errors import StoreError
from twinbench.machines.address import is_local
from twinbench.model.host import HostSetup
from twinbench.store.catalog import run_files
from twinbench.store.ownership import is_owned
from twinbench.store.reader import Run


def keep_to_controller(bench: HostSetup) -> None:
    if is_local(bench.uri) and bench.accelerator != "xen":
        with contextlib.suppress(OSError):
            os.sched_setaffinity(0, bench.placement.controller)


def make_way_for_local_runs() -> None:
    """For the runner of a remote host."""
    for run_file in filter(is_owned, run_files()):
        with contextlib.suppress(StoreError), Run(run_file) as run:
            keep_to_controller(run.spec.bench)
