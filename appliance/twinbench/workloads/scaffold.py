"""A new workload's folder, copied from an example that runs as it is."""

import shutil
from pathlib import Path

from twinbench import paths
from twinbench.errors import InputError
from twinbench.plan.schema import Mistake
from twinbench.workloads.catalog import find_folders
from twinbench.workloads.definition import check_name

EXAMPLE = Path(__file__).parent / "example"


def own_workloads() -> Path:
    """A workload in here is known by its folder's name."""
    return paths.home() / "workloads"


def is_listed(folder: Path) -> bool:
    return folder.parent.resolve() == own_workloads().resolve()


def create_workload(name: str, parent: Path) -> Path:
    """Returns the new folder. Nothing that exists is written to."""
    try:
        folder = parent / check_name(name)
    except Mistake as mistake:
        raise InputError(f"{mistake}.", mistake.hint) from None
    if is_listed(folder) and name in find_folders(shipped_only=True):
        raise InputError(
            f"'{name}' is a shipped workload, and yours would replace it in every plan.",
            "Choose another name.",
        )
    with InputError.explaining(f"Cannot create {folder}", "Choose another --folder."):
        parent.mkdir(parents=True, exist_ok=True)
        _copy_example(folder)
    return folder


def _copy_example(folder: Path) -> None:
    try:
        folder.mkdir()
    except FileExistsError:
        raise InputError(
            f"{folder} exists, and was left as it is.", "Choose another name, or remove it first."
        ) from None
    try:
        for file in EXAMPLE.iterdir():
            shutil.copyfile(file, folder / file.name)  # not its mode: an install may be read-only
    except OSError:
        shutil.rmtree(folder, ignore_errors=True)  # half a workload would block the next attempt
        raise
