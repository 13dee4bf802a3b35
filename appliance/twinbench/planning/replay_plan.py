"""A plan that replays footprints in the arms of another plan."""

from collections.abc import Sequence
from pathlib import Path

import tomlkit

from twinbench.errors import InputError
from twinbench.plan.document import read_toml
from twinbench.plan.reader import read_plan
from twinbench.plan.schema import Mistake
from twinbench.planning.plan_files import PlanFile
from twinbench.workloads.footprint import read_footprint

DEFAULT_ARMS = "mitigations"

_KEPT = ("arms", "factors", "compare", "stop")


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
    text = tomlkit.dumps(document)
    return PlanFile(read_plan(text, "replay"), text, folder)
