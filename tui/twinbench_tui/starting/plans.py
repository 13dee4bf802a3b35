"""The shipped and saved plans, with how long each would take here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from textual.content import Content

from twinbench import paths
from twinbench.errors import TwinbenchError
from twinbench.model.requests import RunOptions
from twinbench.plan.hidden import hide_shared
from twinbench.service.plans import named_plans, open_plan
from twinbench.service.proposing import propose_run
from twinbench_tui import styles
from twinbench_tui.content import left, line, right, roughly, sentences
from twinbench_tui.widgets.menu import Option

_FIRST = "demo"  # the quickest way to a first result


@dataclass(frozen=True)
class Listed:
    file: Path
    title: str
    description: str = ""
    text: str = ""
    seconds: float | None = None  # at most
    problem: str | None = None
    elsewhere: bool = False  # its arms name machines, which are not contacted for an estimate

    @property
    def saved(self) -> bool:
        return self.file.parent != paths.SHIPPED_PLANS


def list_plans() -> list[Listed]:
    """For a worker's thread. The operator's own come first."""
    plans = []
    for file in named_plans().values():
        try:
            opened = open_plan(str(file))
            plan = hide_shared(opened.plan)
            listed = Listed(file, plan.title, plan.description, opened.text)
            plans.append(replace(listed, elsewhere=any(arm.machine for arm in plan.arms)))
        except TwinbenchError as error:
            plans.append(
                Listed(file, "cannot be read", problem=sentences(error.detail, error.hint))
            )
    return sorted(plans, key=lambda plan: (not plan.saved, plan.file.stem != _FIRST))


def estimate(plan: Listed) -> Listed:
    """For a worker's thread."""
    try:
        [offer] = propose_run(open_plan(str(plan.file)), RunOptions())
        assert offer.proposal
        return replace(plan, seconds=offer.proposal.outlook.most_seconds)
    except TwinbenchError as error:
        return replace(plan, problem=sentences(error.detail, error.hint))


def plan_options(plans: Sequence[Listed], with_time: bool = True) -> list[Option]:
    width = min(max((len(plan.file.stem) for plan in plans), default=0), 20) + 2
    options = []
    for plan in plans:
        unknown = "elsewhere" if plan.elsewhere else "…"
        time = line(unknown if plan.seconds is None else roughly(plan.seconds), styles.MUTED)
        note = right(line("✗ cannot run", styles.CAUTION) if plan.problem else time, 12)
        origin = line("saved", styles.ACTIVE) + Content(" ") if plan.saved else Content()
        text = left(line(plan.file.stem, styles.STRONG), width) + origin + line(plan.title)
        options.append(Option(str(plan.file), text, note if with_time else Content()))
    return options
