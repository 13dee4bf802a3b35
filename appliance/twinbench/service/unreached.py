"""The run of a host that did not answer at the start: no round yet, but all that a resume needs."""

import os
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from twinbench import __version__
from twinbench.errors import RefusedError, TwinbenchError
from twinbench.model.host import UNKNOWN_BENCH
from twinbench.model.spec import Member, Request, Spec
from twinbench.model.status import Failure, Status
from twinbench.planning.plan_files import PlanFile
from twinbench.planning.proposal import Options, Proposal, propose
from twinbench.store.ownership import take_ownership
from twinbench.store.reader import Run
from twinbench.store.writer import create_run


def store_unreached(
    run_file: Path,
    member: Member,
    options: Options,
    like: Proposal,
    command: Sequence[str],
    error: TwinbenchError,
) -> None:
    """`like` is another host's proposal. Its points stand in until this host's are known."""
    assert options.uri
    spec = Spec(
        id=run_file.stem,
        created=datetime.now(UTC).isoformat(timespec="milliseconds"),
        version=__version__,
        command=tuple(command),
        plan_text=like.plan_file.text,
        plan=like.plan_file.plan,
        points=like.expansion.points,
        family=like.family,
        scale=like.scale,
        seed=secrets.randbits(32),
        bench=UNKNOWN_BENCH.model_copy(
            update={"uri": options.uri, "hostname": member.host, "cpu_model": "unknown"}
        ),
        image={},
        member=member,
        request=Request(
            folder=str(like.plan_file.folder),
            rounds=options.rounds,
            scale=options.scale,
            seconds=options.seconds,
        ),
    )
    hint = f"{error.hint or ''} Then: twinbench resume {spec.id}".strip()
    failure = Failure(message=error.message, hint=hint)
    lock = take_ownership(run_file)
    try:
        status = Status(state="failed", budget=like.budget, failure=failure, limit=like.limit)
        create_run(run_file, spec, status, like.expansion.files)
    finally:
        os.close(lock)


def propose_again(run: Run) -> Proposal:
    """The stored plan, fitted to its host at last."""
    spec, request = run.spec, run.spec.request
    assert request
    proposal = propose(
        PlanFile(spec.plan, spec.plan_text, Path(request.folder)),
        Options(request.rounds, request.scale, request.seconds, spec.bench.uri),
    )
    stored, now = run.files(), proposal.expansion.files
    # Another scale may bring other workloads, and so other files.
    names = stored.keys() | now.keys() if proposal.scale == spec.scale else stored.keys() & now
    if changed := sorted(name for name in names if stored.get(name) != now.get(name)):
        raise RefusedError(
            f"The workloads' files have changed since the other hosts began: {', '.join(changed)}.",
            "This host would measure something else. Put them back, or start a new run.",
        )
    return proposal
