"""The workloads that can be asked for by name: the shipped ones and the operator's own."""

import os
from pathlib import Path

from twinbench import paths
from twinbench.errors import InputError, PlanError
from twinbench.files import read_start
from twinbench.plan.document import MAX_BYTES, read_toml
from twinbench.plan.schema import Mistake, choose, validate
from twinbench.plan.units import quoted
from twinbench.workloads.definition import Definition

DEFINITION_FILE = "workload.toml"


def find_folders(shipped_only: bool = False) -> dict[str, Path]:
    """Each workload's folder, by name. The operator's replaces a shipped one of the same name."""
    found = {
        file.parent.name: file.parent
        for root in ((paths.DATA,) if shipped_only else (paths.DATA, paths.home()))
        for file in (root / "workloads").glob(f"[!.]*/{DEFINITION_FILE}")
    }
    return dict(sorted(found.items()))


def list_workloads(shipped_only: bool = False) -> list[Definition]:
    return [load_listed(folder) for folder in find_folders(shipped_only).values()]


def find_workload(name: str) -> tuple[Definition, Path]:
    """By its name in the catalog or, failing that, by the path of its folder."""
    folders = find_folders()
    try:
        folder = folders[choose(name, folders, "workload")]
    except Mistake as mistake:
        if not os.path.isfile(Path(name, DEFINITION_FILE)):  # noqa: PTH113 (Path's can raise)
            raise InputError(f"There is no workload {quoted(name)}.", mistake.hint) from None
        folder = Path(name).resolve()
        return load(folder, folder.name), folder
    return load_listed(folder), folder


def load_listed(folder: Path) -> Definition:
    """A workload of the catalog, where the folder gives the name."""
    definition = load(folder, folder.name)
    if definition.name != folder.name:
        raise PlanError(
            str(folder / DEFINITION_FILE),
            "name",
            f"{quoted(definition.name)} differs from the folder's name, {quoted(folder.name)}",
            "Remove this key, or rename the folder.",
        )
    return definition


def load(folder: Path, default_name: str) -> Definition:
    file = folder / DEFINITION_FILE
    try:
        if not file.is_file():
            raise PlanError(str(file), "", "this is not a regular file", "Replace it with one.")
        content = read_start(file, MAX_BYTES + 1)
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
        raise PlanError(str(file), "", problem, "Check its permissions.") from None
    return validate(Definition, {"name": default_name} | read_toml(content, str(file)), str(file))
