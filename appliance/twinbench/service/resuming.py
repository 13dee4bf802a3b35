"""An order to a run that has no runner. It starts again if the order asks for rounds."""

from dataclasses import replace
from pathlib import Path

from twinbench.build.boot_files import find_stored_image
from twinbench.errors import InputError, RefusedError
from twinbench.execution.host_watch import refuse_changed_host
from twinbench.execution.orders import record_order
from twinbench.execution.queueing import take_places
from twinbench.host.secrets import read_secrets
from twinbench.machines.registry import open_backend
from twinbench.model.requests import Order, PlanFile, RunOptions
from twinbench.model.spec import Pending
from twinbench.model.status import Activity
from twinbench.planning.proposal import propose
from twinbench.progress import Progress
from twinbench.service.consent import require_consent
from twinbench.service.starting import hand_over
from twinbench.store.ownership import owning
from twinbench.store.space import refuse_full_disk
from twinbench.store.writer import RunWriter


def steer_ended_run(run_file: Path, order: Order, progress: Progress | None) -> None:
    if order.command == "extend":
        order = order._replace(command="resume")
    with owning(run_file) as lock:
        refuse_full_disk(run_file)
        with RunWriter(run_file) as writer:
            writer.check_integrity()
            if order.command != "resume" and not order.rounds:
                record_order(writer, order)
                return
            _reopen(writer, order)
        with take_places(writer.spec) as places:
            hand_over(run_file, lock, writer.spec, places, progress)


def _reopen(writer: RunWriter, order: Order) -> None:
    spec = writer.spec
    if order.rounds is None and writer.status().state == "finished":
        raise InputError(
            f"Run {spec.id} has finished.",
            f"Add rounds with `twinbench resume {spec.id} --rounds 4`.",
        )
    read_secrets(spec.plan)
    if isinstance(spec.origin, Pending):
        _fit_pending(writer, spec.origin, order.allow_reboot)
    elif order.rounds or writer.points_due():
        if spec.built:
            find_stored_image(spec.built)
        require_consent(spec.measured.host.rebooted, order.allow_reboot)
        refuse_changed_host(writer, open_backend(spec.measured.host.uri))
    writer.discard_unfinished("the runner was killed")
    record_order(writer, order)
    writer.update(state="running", failure=None, activity=Activity())


def _fit_pending(writer: RunWriter, asked: Pending, allow_reboot: bool) -> None:
    """The stored plan, fitted to its host at last."""
    before = writer.spec
    plan_file = PlanFile(before.plan, before.plan_text, Path(asked.folder))
    options = RunOptions(asked.rounds, asked.scale, asked.seconds, tags=before.tags)
    proposal = propose(plan_file, options._replace(driver=asked.driver, link=asked.link), asked.uri)
    require_consent(proposal.host.rebooted, allow_reboot)
    stored, now = writer.files(), proposal.files
    # Another scale may bring other workloads, and so other files.
    names = stored.keys() | now.keys() if proposal.scale == before.scale else stored.keys() & now
    if changed := sorted(name for name in names if stored.get(name) != now.get(name)):
        raise RefusedError(
            f"The workloads' files have changed since the other hosts began: {', '.join(changed)}.",
            "This host would measure something else. Put them back, or start a new run.",
        )
    pinned = {each.reference: each for each in asked.containers}
    proposal = replace(
        proposal, containers=tuple(pinned.get(x.reference, x) for x in proposal.containers)
    )
    spec = proposal.specify(before.id, before.command, before.member)
    writer.fit(spec.changed(created=before.created), proposal.budget, now)
    for warning in proposal.warnings:
        writer.add_event("warning", warning)
