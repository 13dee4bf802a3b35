"""Storing a run, and handing it to a runner."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from twinbench.errors import HostError, RefusedError
from twinbench.execution.queueing import take_places
from twinbench.machines.address import is_local
from twinbench.machines.local_queue import HERE, QueuePlace
from twinbench.model.requests import PlanFile, RunOptions
from twinbench.model.spec import Member, Pending, Spec
from twinbench.model.status import Activity, Failure, Status
from twinbench.planning.proposal import Proposal, propose
from twinbench.progress import Progress
from twinbench.service.foreground import build_in_foreground, needs_terminal
from twinbench.service.proposing import Offer
from twinbench.service.spawn import spawn_runner
from twinbench.store.catalog import new_group_files, new_run_file
from twinbench.store.ownership import owning
from twinbench.store.space import refuse_full_disk
from twinbench.store.writer import RunWriter, create_run


def start_run(
    offers: Sequence[Offer], options: RunOptions, command: Sequence[str], progress: Progress | None
) -> list[Path]:
    """Returns each host's file. Its runner builds what it needs.

    This machine's own run starts last, so that the others' builds need not wait for it.
    """
    group, files = new_group_files(len(offers)) if offers[1:] else (None, [new_run_file()])
    like = next(offer.proposal for offer in offers if offer.proposal)
    starts = []
    for offer, file in zip(offers, files, strict=True):
        member = Member(group=group, host=offer.name) if group else None
        if isinstance(answer := offer.answer, Proposal):
            spec = answer.specify(file.stem, command, member)
            start = partial(launch_run, file, spec, answer, progress)
        else:
            spec = _specify_pending(like.specify(file.stem, command, member), offer, like, options)
            start = partial(_store_pending, file, spec, like, answer)
        starts.append((is_local(offer.uri or HERE), start))
    for _, start in sorted(starts, key=lambda each: each[0]):
        start()
    return files


def launch_run(run_file: Path, spec: Spec, proposal: Proposal, progress: Progress | None) -> None:
    with owning(run_file) as lock:
        refuse_full_disk(run_file)
        with take_places(spec) as places:
            status = Status(
                state="running",
                budget=proposal.budget,
                limit=proposal.limit,
                activity=Activity(ahead=places[0].count_ahead()),
                noise=proposal.noise,
            )
            create_run(run_file, spec, status, proposal.files)
            with RunWriter(run_file) as writer:
                for warning in proposal.warnings:
                    writer.add_event("warning", warning)
            hand_over(run_file, lock, spec, places, progress)


def hand_over(
    run_file: Path,
    lock: int,
    spec: Spec,
    places: tuple[QueuePlace, QueuePlace],
    progress: Progress | None,
) -> None:
    """Given `progress`, the caller has a terminal on which sudo may ask for a password."""
    if progress and needs_terminal(spec) and not build_in_foreground(run_file, places[0], progress):
        return
    spawn_runner(run_file, lock, *{place.fileno() for place in places})


def fit_pending(writer: RunWriter, asked: Pending) -> None:
    """The stored plan, fitted to its host at last."""
    before = writer.spec
    plan_file = PlanFile(before.plan, before.plan_text, Path(asked.folder))
    proposal = propose(plan_file, RunOptions(asked.rounds, asked.scale, asked.seconds), asked.uri)
    stored, now = writer.files(), proposal.files
    # Another scale may bring other workloads, and so other files.
    names = stored.keys() | now.keys() if proposal.scale == before.scale else stored.keys() & now
    if changed := sorted(name for name in names if stored.get(name) != now.get(name)):
        raise RefusedError(
            f"The workloads' files have changed since the other hosts began: {', '.join(changed)}.",
            "This host would measure something else. Put them back, or start a new run.",
        )
    spec = proposal.specify(before.id, before.command, before.member)
    writer.fit(spec.changed(created=before.created), proposal.budget, now)
    for warning in proposal.warnings:
        writer.add_event("warning", warning)


def _specify_pending(spec: Spec, offer: Offer, like: Proposal, options: RunOptions) -> Spec:
    """`spec` is made from another host's proposal, whose points stand in until it has its own."""
    assert offer.uri
    origin = Pending(
        uri=offer.uri,
        folder=str(like.plan_file.folder),
        rounds=options.rounds,
        scale=options.scale,
        seconds=options.seconds,
    )
    return spec.changed(plan=like.plan_file.plan, origin=origin)


def _store_pending(run_file: Path, spec: Spec, like: Proposal, error: HostError) -> None:
    hint = f"{error.hint or ''} Then: twinbench resume {spec.id}".strip()
    failure = Failure.of(error).changed(hint=hint)
    with owning(run_file):
        status = Status(state="failed", budget=like.budget, failure=failure, limit=like.limit)
        create_run(run_file, spec, status, like.files)
