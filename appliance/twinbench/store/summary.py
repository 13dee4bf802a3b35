"""A run in one line of a list."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from twinbench.errors import StoreError

if TYPE_CHECKING:
    from twinbench.model.status import State


@dataclass(frozen=True)
class Summary:
    run: str
    file: Path
    created: str
    title: str = ""
    state: State | None = None  # None if the file cannot be read
    rounds: int = 0
    emulated: bool | None = None
    problem: str | None = None
    waiting: bool = False  # running, but queued behind another run
    group: str | None = None  # of a plan that runs on several hosts
    host: str | None = None
    imported: bool = False
    tags: tuple[str, ...] = ()
    explains: str | None = None  # the run that it is a profile of
    bisection: str | None = None  # that it is a step of

    @property
    def headline(self) -> str:
        return f"{self.host}: {self.title}" if self.group else self.title


def summarise(path: Path) -> Summary:
    from twinbench.plan.hidden import hide_shared
    from twinbench.store.reader import Run  # a remembered summary spares this import

    try:
        with Run(path) as run:
            status = run.status()
            return Summary(
                path.stem,
                path,
                run.spec.created,
                hide_shared(run.spec.plan).title,
                status.state,
                len(run.round_seconds()),
                run.spec.emulated,
                waiting=status.waiting,
                group=run.spec.member.group if run.spec.member else None,
                host=run.spec.host_name or None,
                imported=bool(run.spec.imported),
                tags=run.spec.tags,
                explains=run.spec.explains.run if run.spec.explains else None,
                bisection=run.spec.step.bisection if run.spec.step else None,
            )
    except StoreError as error:
        changed = datetime.fromtimestamp(path.lstat().st_mtime, UTC).isoformat()
        return Summary(path.stem, path, changed, problem=error.message)
