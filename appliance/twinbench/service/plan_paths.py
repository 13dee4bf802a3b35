"""A plan's paths, which are relative to its folder, for a plan that is to lie in another."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from twinbench.analysis.hiding import list_arms
from twinbench.build.kernel_sources import names_a_path
from twinbench.machines.address import with_whole_paths
from twinbench.plan.host_settings import DEBIAN, FIRMWARE
from twinbench.plan.schema import Mistake
from twinbench.workloads.containers import find_archive
from twinbench.workloads.definition import SCALES

Table = dict[str, Any]


def names_a_file(key: str, value: str) -> bool:
    """For an arm's key."""
    if key in ("kernel", "host_kernel"):
        return names_a_path(value)
    return key == "image" or (key == "microcode" and value not in (DEBIAN, FIRMWARE))


def make_paths_whole(document: Table, folder: Path) -> None:
    """In place. A workload's `files` cannot be, since they keep their names in the guest."""

    def whole(path: str) -> str:
        return path if path.startswith("~") else str(folder / path)

    for arm in list_arms(document):
        for key, value in arm.items():
            if key == "machine":
                arm[key] = with_whole_paths(value.strip(), folder)
            elif isinstance(value, str) and names_a_file(key, value.strip()):
                arm[key] = whole(value.strip())

    def in_workload(key: str, value: object) -> object:
        if isinstance(value, list):
            return [in_workload(key, each) for each in value]
        if isinstance(value, dict) and key in ("server", "backend"):
            return {name: in_workload(name, each) for name, each in value.items()}
        if not isinstance(value, str):
            return value
        if key == "container":
            with contextlib.suppress(Mistake):  # which the plan's own check reports
                return str(find_archive(value.strip(), folder) or value)
        # A parameter of the operator's own may be called footprint, and be no file.
        is_path = key == "path" or (key == "footprint" and os.path.isfile(folder / value))  # noqa: PTH113
        return whole(value) if is_path else value

    for table in _list_workloads(document):
        table.update({key: in_workload(key, value) for key, value in table.items()})


def has_files(document: Table) -> bool:
    """Whether it still has to lie beside them."""
    own = (x for x in _list_entries(document) if any("run" in each for each in _with_scales(x)))
    return any(table.get("files") for entry in own for table in _with_scales(entry))


def _list_workloads(document: Table) -> Iterator[Table]:
    return (table for entry in _list_entries(document) for table in _with_scales(entry))


def _list_entries(document: Table) -> list[Table]:
    neighbours = (arm.get("neighbours") for arm in list_arms(document))
    return [each for each in (*document["workloads"], *neighbours) if isinstance(each, dict)]


def _with_scales(entry: Table) -> list[Table]:
    return [entry, *(entry[scale] for scale in SCALES if isinstance(entry.get(scale), dict))]
