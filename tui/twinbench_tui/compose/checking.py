"""What is wrong with a draft, and where; or how long it would take."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from twinbench import paths
from twinbench.errors import PlanError, TwinbenchError
from twinbench.plan.model import Plan
from twinbench.plan.reader import read_plan
from twinbench.planning.plan_files import PlanFile
from twinbench.planning.proposal import Options, propose
from twinbench.text import plural
from twinbench.verify.refusals import refuse_before_boot
from twinbench.workloads.points import expand
from twinbench_tui.compose.draft import Section
from twinbench_tui.content import roughly


class Review(NamedTuple):
    text: str
    key: str | None = None  # at fault, as errors name it; empty if no one key is
    savable: bool = True  # a plan that this host cannot run may be meant for another
    warnings: tuple[str, ...] = ()


def plan_path(name: str) -> Path:
    return paths.home() / "plans" / f"{name}.toml"


def review(name: str, text: str) -> Review:
    """For a worker's thread."""
    if not re.fullmatch(r"\w[\w.+-]{0,59}", name):
        hint = "Start with a letter or digit; use up to 60 of those and . _ + - signs."
        return Review(hint, "plan.name", savable=False)
    folder, sound = plan_path(name).parent, False
    try:
        plan = read_plan(text, name)
        expand(plan, folder, "standard" if _runs_at_standard(plan) else "smoke")
        if refusal := _refuse(plan):
            return refusal
        sound = True
        proposal = propose(PlanFile(plan, text, folder), Options())
    except PlanError as error:
        return Review(_sentences(error.problem, error.hint), error.key, sound)
    except TwinbenchError as error:
        return Review(_sentences(error.message, error.hint), "", sound)
    summary = (
        f"{plural(len(proposal.plan.arms), 'arm')}, "
        f"{plural(len(proposal.expansion.points), 'point')} at scale {proposal.scale}: at most "
        f"{plural(proposal.budget.rounds, 'round')}, {roughly(proposal.outlook.most_seconds)}."
    )
    return Review(summary, warnings=(*_alike(plan), *proposal.warnings))


def locate(key: str, sections: Sequence[Section]) -> tuple[Section | None, str]:
    """The section that a key is in, and the rest of the key."""
    if key in ("title", "description"):
        key = f"plan.{key}"
    for section in sorted(sections, key=lambda each: -len(each.key)):
        if key == section.key or key.startswith(f"{section.key}."):
            rest = key.removeprefix(section.key).removeprefix(".")
            return section, re.sub(r"\[\d+\]", "", rest) or "name"
    return None, ""


def _runs_at_standard(plan: Plan) -> bool:
    return any(
        "standard" in str(entry.settings.get("scales", "standard")) for entry in plan.workloads
    )


def _refuse(plan: Plan) -> Review | None:
    for problem in refuse_before_boot(plan):
        subject, _, setting = problem.setting.partition(": ")
        arm = next(
            (
                arm
                for arm in plan.arms
                if subject
                in (
                    f"arm {arm.name}",
                    *(f"arms {other.name} and {arm.name}" for other in plan.arms),
                )
            ),
            plan.arms[0],
        )
        key = "xen_cmdline" if setting and setting in arm.xen_cmdline else "cmdline"
        where = "" if arm.levels else f"arms.{arm.name}.{key}"
        about = setting if where else problem.setting
        return Review(_sentences(f"{about}: {problem.reason}", problem.fix), where, savable=False)
    return None


def _alike(plan: Plan) -> list[str]:
    return [
        f"Arms {pair.control} and {pair.arm} are alike, which measures only the noise."
        for pair in plan.comparisons
        if plan.arm(pair.control).model_dump(exclude={"name", "levels"})
        == plan.arm(pair.arm).model_dump(exclude={"name", "levels"})
    ]


def _sentences(problem: str, hint: str | None) -> str:
    return f"{problem.rstrip('.')}. {hint or ''}".strip()
