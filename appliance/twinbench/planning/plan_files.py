"""Finding a plan's text: in a file, shipped, saved, or made from two command lines."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from twinbench import paths
from twinbench.decoding import decode
from twinbench.errors import InputError
from twinbench.plan.document import MAX_BYTES
from twinbench.plan.model import Plan
from twinbench.plan.reader import read_plan
from twinbench.text import printable, suggest


@dataclass(frozen=True)
class PlanFile:
    plan: Plan
    text: str
    folder: Path  # what its paths are relative to


def named_plans() -> dict[str, Path]:
    """The operator's saved plan replaces a shipped one of the same name."""
    folders = (paths.SHIPPED_PLANS, paths.home() / "plans")
    return dict(sorted({p.stem: p for folder in folders for p in folder.glob("*.toml")}.items()))


def open_plan(name: str) -> PlanFile:
    named = named_plans()
    is_file = os.path.exists(name) and not os.path.isdir(name)  # noqa: PTH110, PTH112 (Path's raise)
    path = Path(name) if is_file else named.get(name)
    if path is None:
        raise InputError(f"There is no plan file or shipped plan '{name}'.", suggest(name, named))
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}.", "Check its permissions."
        ) from error
    plan = read_plan(content, printable(name))  # a file's name need not be UTF-8
    return PlanFile(plan, decode(content), path.absolute().parent)


def plan_for_cmdlines(a: str, b: str, workloads: Sequence[str]) -> PlanFile:
    text = tomlkit.dumps(
        {
            "title": printable(f"{b or 'the default'} against {a or 'the default'}"),
            "arms": {"a": {"cmdline": a}, "b": {"cmdline": b}},
            "workloads": [{"name": name} for name in workloads],
        }
    )
    return PlanFile(read_plan(text, "compare"), text, Path.cwd())
