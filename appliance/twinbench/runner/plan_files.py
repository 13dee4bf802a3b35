"""Finding a plan's text: in a file, shipped, saved, or made from two command lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from twinbench import paths
from twinbench.errors import InputError
from twinbench.plan.document import MAX_BYTES
from twinbench.plan.model import Plan
from twinbench.plan.reader import read_plan
from twinbench.text import suggest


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
    given = Path(name)
    path = given if given.exists() and not given.is_dir() else named.get(name)
    if path is None:
        raise InputError(f"There is no plan file or shipped plan '{name}'.", suggest(name, named))
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}.", "Check its permissions."
        ) from error
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    text = content.decode(encoding, errors="replace")
    return PlanFile(read_plan(content, name), text, path.absolute().parent)


def plan_for_cmdlines(a: str, b: str, workloads: Sequence[str]) -> PlanFile:
    text = tomlkit.dumps(
        {
            "title": f"{b or 'the default'} against {a or 'the default'}",
            "arms": {"a": {"cmdline": a}, "b": {"cmdline": b}},
            "workloads": [{"name": name} for name in workloads],
        }
    )
    return PlanFile(read_plan(text, "compare"), text, Path.cwd())
