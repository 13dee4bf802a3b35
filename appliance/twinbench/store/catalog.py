"""The runs on this machine, and the names that they go by."""

import os
from collections.abc import Sequence
from pathlib import Path

from twinbench import paths
from twinbench.errors import InputError, StoreError
from twinbench.store.ownership import is_owned
from twinbench.store.summary import Summary, summarise
from twinbench.store.summary_cache import recall_summaries

_SUFFIX = ".db"


def run_file_of(run: str) -> Path:
    return paths.home() / "runs" / f"{run}{_SUFFIX}"


def new_run_file() -> Path:
    return run_file_of(os.urandom(4).hex())


def new_group_files(hosts: int) -> tuple[str, list[Path]]:
    """The group's id, and a file for each host whose id starts with it."""
    group, folder = os.urandom(3).hex(), paths.home() / "runs"
    if any(folder.glob(f"{group}*")):
        return new_group_files(hosts)
    return group, [folder / f"{group}{place:02}{_SUFFIX}" for place in range(1, hosts + 1)]


def list_runs() -> list[Summary]:
    """Newest first. A damaged file is listed with its problem."""
    summaries = recall_summaries(run_files(), paths.home() / "runs" / ".summaries")
    return sorted(summaries, key=lambda run: run.created, reverse=True)


def find_run(name: str) -> Path:
    """From an id, a unique prefix of one, `last`, or a file's path."""
    if name == "last":
        # A profile that has ended is read through the run that it explains.
        if runs := [x for x in list_runs() if not x.explains or x.state != "finished"]:
            return runs[0].file
        raise InputError("There are no runs yet.", "Start one: twinbench run pti")
    matches = [path for path in run_files() if name and path.stem.startswith(name)]
    matches = [path for path in matches if path.stem == name] or matches
    if os.path.isfile(name):  # noqa: PTH113 (Path.is_file raises for an overlong name)
        return Path(name).absolute()
    if len(matches) == 1:
        return matches[0]
    if matches:
        names = ", ".join(path.stem for path in matches)
        raise InputError(f"'{name}' could be any of: {names}.", "Give more of the id.")
    raise InputError(f"There is no run or file '{name}'.", "List runs with `twinbench runs`.")


def find_runs(name: str) -> list[Path]:
    """As `find_run`, but a group's id, a prefix of that and `last` stand for all of its hosts."""
    if name == "last":
        return with_other_hosts(find_run(name))
    matches = [path for path in run_files() if name and path.stem.startswith(name)]
    if len(matches) > 1 and not os.path.isfile(name):  # noqa: PTH113
        readable = [each for each in map(summarise, matches) if each.problem is None]
        for each in readable:
            if each.group and each.group.startswith(name):
                members = with_other_hosts(each.file)
                if each.group == name or all(other.file in members for other in readable):
                    return members
    return [find_run(name)]


def find_explained_runs(name: str) -> list[Path]:
    """As `find_runs`, but a profile stands for the run that it explains."""
    found = find_runs(name)
    explained = summarise(found[0]).explains
    return [find_run(explained)] if explained else found


def with_other_hosts(run_file: Path) -> list[Path]:
    """In the order in which the hosts were given. A damaged file keeps no other from opening."""
    if not (group := summarise(run_file).group):
        return [run_file]
    beside = sorted(run_file.parent.glob(f"{group}*{_SUFFIX}"))
    return [path for path in beside if path == run_file or summarise(path).group == group]


def refuse_missing_hosts(run_files: Sequence[Path]) -> None:
    """Raises if a damaged file has dropped out of a group, whose rest would pass for the whole."""
    for group, folder in {(summarise(path).group, path.parent) for path in run_files}:
        for path in folder.glob(f"{group}??{_SUFFIX}") if group else ():
            if problem := summarise(path).problem:
                raise StoreError(f"One host is missing. {problem}", "Restore its file from a copy.")


def run_files() -> list[Path]:
    return sorted((paths.home() / "runs").glob(f"*{_SUFFIX}"))


def live_run_files() -> list[Path]:
    return list(filter(is_owned, run_files()))
