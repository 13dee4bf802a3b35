"""Storing a run, and handing it to a runner."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from twinbench.execution.queueing import take_places
from twinbench.machines.address import is_local
from twinbench.machines.local_queue import HERE, QueuePlace
from twinbench.model.requests import RunOptions
from twinbench.model.spec import Member, Pending, Spec
from twinbench.model.status import Activity, Failure, Status
from twinbench.planning.proposal import Proposal
from twinbench.progress import Progress
from twinbench.service.consent import require_consent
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
    rebooted = [uri for x in offers if x.proposal for uri in x.proposal.host.rebooted]
    require_consent(rebooted, options.allow_reboot)
    group, files = new_group_files(len(offers)) if offers[1:] else (None, [new_run_file()])
    like = next(offer.proposal for offer in offers if offer.proposal)
    # All are specified before any starts, since that can fail.
    specs = [
        (x.proposal or like).specify(
            file.stem, command, Member(group=group, host=x.name) if group else None
        )
        for x, file in zip(offers, files, strict=True)
    ]
    starts = zip(offers, files, specs, strict=True)
    for (_, uri, answer), file, spec in sorted(starts, key=lambda x: is_local(x[0].uri or HERE)):
        if isinstance(answer, Proposal):
            launch_run(file, spec, answer, progress)
            continue
        # Another host's points stand in until this one has its own.
        asked = {
            key: getattr(options, key) for key in ("rounds", "scale", "seconds", "driver", "link")
        }
        origin = Pending(
            uri=str(uri), folder=str(like.plan_file.folder), containers=like.containers, **asked
        )
        pending = spec.changed(plan=like.plan_file.plan, origin=origin)
        hint = f"{answer.hint or ''} Then: twinbench resume {spec.id}".strip()
        failure = Failure.of(answer).changed(hint=hint)
        status = Status(state="failed", budget=like.budget, failure=failure, limit=like.limit)
        with owning(file):
            create_run(file, pending, status, like.files)
    return files


def launch_run(run_file: Path, spec: Spec, proposal: Proposal, progress: Progress | None) -> None:
    budget, limit, noise = proposal.budget, proposal.limit, proposal.noise
    status = Status(state="running", budget=budget, limit=limit, noise=noise)
    store_and_launch(run_file, spec, status, proposal.files, proposal.warnings, progress)


def store_and_launch(
    run_file: Path,
    spec: Spec,
    status: Status,
    files: Mapping[str, bytes],
    warnings: Sequence[str] = (),
    progress: Progress | None = None,
) -> None:
    with owning(run_file) as lock:
        refuse_full_disk(run_file)
        with take_places(spec) as places:
            activity = Activity(ahead=places[0].count_ahead())
            create_run(run_file, spec, status.changed(activity=activity), files)
            with RunWriter(run_file) as writer:
                for warning in warnings:
                    writer.add_event("warning", warning)
            hand_over(run_file, lock, spec, places, progress)


def hand_over(
    run_file: Path, lock: int, spec: Spec, places: Sequence[QueuePlace], progress: Progress | None
) -> None:
    """Given `progress`, the caller has a terminal on which sudo may ask for a password."""
    if progress and needs_terminal(spec) and not build_in_foreground(run_file, places[0], progress):
        return
    spawn_runner(run_file, lock, *{place.fileno() for place in places})
