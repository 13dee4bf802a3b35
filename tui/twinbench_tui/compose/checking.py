"""What is wrong with a draft, and where; or how long it would take."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from twinbench import paths
from twinbench.errors import InputError, PlanError, TwinbenchError
from twinbench.model.requests import PlanFile, RunOptions
from twinbench.plan.model import Plan
from twinbench.plan.reader import read_plan
from twinbench.service.proposing import check_alone, propose_run
from twinbench.text import plural
from twinbench.verify.refusals import Refusal
from twinbench_tui.compose.draft import DraftPart
from twinbench_tui.content import roughly, sentences


class Review(NamedTuple):
    text: str
    key: str | None = None  # at fault, as errors name it; empty if no one key is
    savable: bool = True  # a plan that this host cannot run may be meant for another
    warnings: tuple[str, ...] = ()


def plan_path(name: str) -> Path:
    return paths.home() / "plans" / f"{name}.toml"


def read_plan_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]{0,59}", text.strip()):
        raise InputError("Start with a letter or digit; use up to 60 of those and . _ + - signs.")
    return text.strip()


def review(name: str, text: str) -> Review:
    """For a worker's thread."""
    try:
        read_plan_name(name)
    except InputError as error:
        return Review(error.message, "plan.name", savable=False)
    folder, sound = plan_path(name).parent, False
    try:
        plan = read_plan(text, name)
        plan_file = PlanFile(plan, text, folder)
        if refusals := check_alone(plan_file):
            return _refuse(plan, refusals[0])
        sound = True
        if any(arm.machine for arm in plan.arms):  # half an address may be someone else's
            text = f"{plural(len(plan.arms), 'arm')}. Their machines are asked when you run it."
            return Review(text, warnings=tuple(_alike(plan)))
        proposal = propose_run(plan_file, RunOptions())[0].proposal
        assert proposal
    except PlanError as error:
        return Review(sentences(error.problem, error.hint), error.key, sound)
    except TwinbenchError as error:
        return Review(sentences(error.message, error.hint), "", sound)
    summary = (
        f"{plural(len(proposal.plan.arms), 'arm')}, "
        f"{plural(len(proposal.points), 'point')} at scale {proposal.scale}: at most "
        f"{plural(proposal.budget.rounds, 'round')}, {roughly(proposal.outlook.most_seconds)}."
    )
    return Review(summary, warnings=(*_alike(plan), *proposal.warnings))


def locate(key: str, parts: Sequence[DraftPart]) -> tuple[DraftPart | None, str]:
    """The part that a key is in, and the rest of the key."""
    if key in ("title", "description"):
        key = f"plan.{key}"
    for part in sorted(parts, key=lambda each: -len(each.key)):
        if key == part.key or key.startswith(f"{part.key}."):
            rest = key.removeprefix(part.key).removeprefix(".")
            return part, re.sub(r"\[\d+\]", "", rest) or "name"
    return None, ""


def _refuse(plan: Plan, refusal: Refusal) -> Review:
    arm, problem = plan.arm(refusal.arms[-1]), refusal.problem
    key = "xen_cmdline" if problem.setting and problem.setting in arm.xen_cmdline else "cmdline"
    where = "" if arm.levels else f"arms.{arm.name}.{key}"
    about = f"{problem.setting}: {problem.reason}" if where else refusal.text
    return Review(sentences(about, problem.fix), where, savable=False)


def _alike(plan: Plan) -> list[str]:
    return [
        f"Arms {pair.control} and {pair.arm} are alike, which measures only the noise."
        for pair in plan.comparisons
        if plan.arm(pair.control).model_dump(exclude={"name", "levels"})
        == plan.arm(pair.arm).model_dump(exclude={"name", "levels"})
    ]
