"""One guest, booted outside any run, only to be asked about itself."""

import contextlib
import functools
import secrets
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from twinbench.machines.local_queue import take_turn
from twinbench.machines.protocols import LabRequest, Machine
from twinbench.machines.registry import open_backend
from twinbench.planning.proposal import Proposal
from twinbench.progress import Progress, Update
from twinbench.text import plural


@contextlib.contextmanager
def open_lone_machine(
    proposal: Proposal, arm: str, progress: Progress, checkpoint: Callable[[], None]
) -> Iterator[Machine]:
    """It waits for its turn like a run, which its boot would disturb. Nothing is stored."""
    tell_once = functools.cache(progress)

    def while_waiting(ahead: int, _step_aside: object) -> None:
        checkpoint()
        tell_once(Update(f"Waiting for its turn: {plural(ahead, 'run')} ahead on this host"))

    def wait_behind(runs: list[str], step_aside: object) -> None:
        while_waiting(len(runs), step_aside)

    host = proposal.host.changed(driver=None, uplink=None)
    alone = replace(proposal, points=(), neighbours={}, driver=None, host=host)
    spec = alone.specify(secrets.token_hex(4), ())
    uri, arms = proposal.host.uri, (spec.plan.arm(arm).changed(copies=None, neighbours=None),)
    with take_turn(uri, "probe", while_waiting), tempfile.TemporaryDirectory() as work:
        request = LabRequest(spec, arms, proposal.files, Path(work), checkpoint, wait_behind)
        with open_backend(uri).open_lab(request) as lab:
            try:
                lab.arms[arm].prepare()
                yield lab.arms[arm]
            finally:
                lab.arms[arm].stop()
