"""The workloads that an operator names without a plan: -w, -c and --container."""

import contextlib
import glob
import hashlib
import itertools
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from twinbench.errors import InputError, OptionError
from twinbench.plan.schema import join_key
from twinbench.plan.units import quoted
from twinbench.text import printable
from twinbench.workloads.catalog import find_folders, find_workload

Entry = dict[str, Any]  # a plan's [[workloads]] table
_IN_FILES = re.compile(r"^\$\{?TWINBENCH_FILES\}?/")


class Chosen(NamedTuple):
    workloads: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    container: str | None = None

    @property
    def words(self) -> list[str]:
        """As a command line gives them."""
        words = ["-w", *self.workloads] if self.workloads else []
        words += [word for command in self.commands for word in ("-c", command)]
        return [*words, "--container", self.container] if self.container else words


def split_names(*typed: str) -> tuple[str, ...]:
    names = (name.strip() for word in typed for name in word.split(","))
    return tuple(dict.fromkeys(filter(None, names)))


def find_entries(chosen: Chosen) -> Iterator[tuple[str, Entry]]:
    """Each with the option that it comes from. Their paths are relative to the current folder."""
    if chosen.container is not None and not (chosen.commands and chosen.container.strip()):
        problem = "it takes an image, and a command to run in it"
        raise OptionError("--container", problem, "Write -c 'COMMAND' --container REF.")
    named: dict[str, Entry] = {}
    for entry in map(_name_workload, chosen.workloads):
        earlier = named.setdefault(name := entry["name"], entry)
        if earlier is entry:
            yield f"-w {name}", entry
        elif len({find_workload(str(x.get("path", name)))[1] for x in (earlier, entry)}) > 1:
            problem = f"two different workloads are named {quoted(name)}"
            raise OptionError(
                "-w", problem, "Give one of them another `name` in its workload.toml."
            )
    for command in dict.fromkeys(chosen.commands):
        if not command.strip():
            raise OptionError("-c", "the command is empty", "Write -c 'COMMAND'.")
        entry = {"name": _name_command(command, chosen.container), "run": command}
        extras = {
            "files": _find_files(command, bool(chosen.container)),
            "container": chosen.container,
        }
        yield "-c", entry | {key: value for key, value in extras.items() if value}


def list_origins(options: Iterable[str]) -> dict[str, str]:
    """For `PlanFile.origins`, from the option of each of a plan's workloads."""
    origins = {join_key("workloads", index): option for index, option in enumerate(options)}
    return origins | {f"{key}.container": "--container" for key, x in origins.items() if x == "-c"}


def _name_workload(name: str) -> Entry:
    try:
        definition, folder = find_workload(name)
    except InputError as error:
        raise OptionError("-w", error.message, error.hint) from None
    is_listed = find_folders().get(definition.name) == folder
    return {"name": definition.name} | ({} if is_listed else {"path": name})


def _name_command(command: str, container: str | None) -> str:
    """Runs are matched by their workloads' names, so two commands must not share one."""
    first = next((word for word in _split(command) if "=" not in word), "")
    program = re.fullmatch(r"(?:.*/)?(\w[\w.+-]{0,23})", first, re.ASCII)
    digest = hashlib.sha256(printable(f"{command}\n{container or ''}").encode()).hexdigest()
    return f"{program[1] if program else 'command'}-{digest[:4]}"


def _find_files(command: str, in_container: bool) -> list[str]:
    """The command runs in a guest, which has the operator's files only if they are sent along."""
    found = []
    for before, word in itertools.pairwise(["", *_split(command)]):
        if before.endswith((">", ">>")) or not word.isprintable():
            continue
        name = word if os.path.exists(word) else word.rpartition("=")[2]  # noqa: PTH110
        own = _IN_FILES.sub("", name)
        for path in map(Path, sorted(glob.glob(os.path.expanduser(own)))):  # noqa: PTH111, PTH207
            if path.is_absolute() or ".." in path.parts:
                if path.is_file() and (not path.is_absolute() or path.is_relative_to(Path.home())):
                    hint = "Copy it into the current folder, and name it from there."
                    raise OptionError("-c", f"{quoted(name)} would not be in the guests", hint)
            elif in_container and own == name:
                if path.is_file():
                    problem = f"{quoted(name)} may mean your file or the image's"
                    hint = f'Write "$TWINBENCH_FILES/{path}", or the full path in the image.'
                    raise OptionError("-c", problem, hint)
            elif path.parts:
                found.append(str(path))
    return list(dict.fromkeys(found))


def _split(command: str) -> Iterator[str]:
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    with contextlib.suppress(ValueError):  # sh has more kinds of quote, and the last word on them
        yield from words
