"""A bill's first step: one guest, booted only to be asked which mitigations it uses."""

import contextlib
import functools
import secrets
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from twinbench.campaigns.bill import find_bill, plan_for_bill
from twinbench.errors import InputError
from twinbench.machines.local_queue import take_turn
from twinbench.machines.protocols import LabRequest, Machine
from twinbench.machines.registry import open_backend
from twinbench.model.image import ImageDefinition
from twinbench.model.requests import PlanFile, RunOptions
from twinbench.plan.model import Bill
from twinbench.planning.proposal import Proposal, propose
from twinbench.progress import Progress, Update
from twinbench.service.building import build_guest
from twinbench.text import plural


def prepare_bill(
    workloads: Sequence[str],
    options: RunOptions,
    progress: Progress,
    checkpoint: Callable[[], None] = lambda: None,
    build: Callable[[ImageDefinition, Progress], object] = build_guest,
) -> PlanFile:
    """Its plan has the bill, which may have no items. `checkpoint` may raise, to give up."""
    if len(options.uris) > 1:
        raise InputError(
            "A bill is for one host, since each has its own mitigations.",
            "Start one for each with --detach, then give them to `twinbench report` together.",
        )
    # The smallest bill, so that a wrong workload or an unfit host shows before anything boots.
    proposal = propose(plan_for_bill(Bill(), workloads), options, next(iter(options.uris), None))
    if not proposal.specify("", ()).built:
        build(proposal.image, progress)
    with open_lone_machine(proposal, Bill().default, progress, checkpoint) as machine:
        progress(Update("Booting a guest to see which mitigations are active"))
        machine.start()
        return plan_for_bill(find_bill(machine.finish_boot()), workloads)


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

    spec = replace(proposal, points=(), driver=None).specify(secrets.token_hex(4), ())
    uri, arms = proposal.host.uri, (spec.plan.arm(arm),)
    with take_turn(uri, "probe", while_waiting), tempfile.TemporaryDirectory() as work:
        request = LabRequest(spec, arms, proposal.files, Path(work), checkpoint, wait_behind)
        with open_backend(uri).open_lab(request) as lab:
            try:
                lab.arms[arm].prepare()
                yield lab.arms[arm]
            finally:
                lab.arms[arm].stop()
