"""Finding a plan's text: in a file, shipped, saved, or made from command lines or footprints."""

import os
from collections.abc import Sequence
from pathlib import Path

from twinbench import paths
from twinbench.decoding import decode
from twinbench.errors import InputError
from twinbench.files import read_start
from twinbench.model.requests import PlanFile
from twinbench.plan.document import MAX_BYTES, read_toml
from twinbench.plan.reader import read_plan
from twinbench.plan.schema import Mistake
from twinbench.service.chosen import Chosen
from twinbench.service.comparing import plan_for_values
from twinbench.text import printable, suggest
from twinbench.workloads.footprint import read_footprint

DEFAULT_ARMS = "mitigations"
_KEPT = ("arms", "factors", "compare", "stop")


def named_plans() -> dict[str, Path]:
    """The operator's saved plan replaces a shipped one of the same name."""
    folders = (paths.SHIPPED_PLANS, paths.home() / "plans")
    return dict(sorted({p.stem: p for folder in folders for p in folder.glob("*.toml")}.items()))


def open_plan(name: str) -> PlanFile:
    named = named_plans()
    path = Path(name) if _is_file(name) else named.get(name)
    if path is None:
        raise InputError(f"There is no plan file or shipped plan '{name}'.", suggest(name, named))
    with InputError.explaining(f"Cannot read {path}", "Check its permissions."):
        content = read_start(path, MAX_BYTES + 1)
    plan = read_plan(content, printable(name))  # a file's name need not be UTF-8
    return PlanFile(plan, decode(content), path.absolute().parent)


def name_plan(file: Path) -> str:
    """What to type for it: its name if that opens it, and otherwise its path."""
    has_name = named_plans().get(file.stem) == file and not _is_file(file.stem)
    return file.stem if has_name else str(file)


def plan_for_cmdlines(a: str, b: str, workloads: Sequence[str]) -> PlanFile:
    return plan_for_values("cmdline", (a, b), Chosen(tuple(workloads)))


def plan_for_replay(footprints: Sequence[str], arms: PlanFile, folder: Path) -> PlanFile:
    """`footprints` are relative to the current folder, and the new plan's paths to `folder`."""
    for written in footprints:
        try:
            read_footprint(written, Path.cwd())
        except Mistake as mistake:
            raise InputError(f"{mistake}.", mistake.hint) from None
    if folder != Path.cwd():
        footprints = [str(Path(each).expanduser().absolute()) for each in footprints]
    source = read_toml(arms.text, arms.plan.source)
    names = ", ".join(Path(each).name for each in footprints)
    footprint = footprints[0] if len(footprints) == 1 else list(footprints)
    document = {
        "title": f"Replay of {names} in the arms {', '.join(arm.name for arm in arms.plan.arms)}",
        **{key: source[key] for key in _KEPT if key in source},
        "workloads": [{"name": "replay", "footprint": footprint}],
    }
    return PlanFile.made("replay", document, folder)


def _is_file(name: str) -> bool:
    return os.path.exists(name) and not os.path.isdir(name)  # noqa: PTH110, PTH112 (Path's raise)
