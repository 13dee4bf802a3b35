"""Builds that are no run's own. They use every core, so they wait for the runs before them."""

import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from twinbench.build.cache import Made, find_built
from twinbench.build.image import Image
from twinbench.build.kernel import build_with_kernel
from twinbench.build.machine import build_machine, copy_with_keys
from twinbench.build.machine_formats import export_disk
from twinbench.build.public_keys import read_public_keys
from twinbench.errors import InputError
from twinbench.files import replacing
from twinbench.machines.local_queue import BUILD, HERE, take_turn
from twinbench.model.image import ImageDefinition
from twinbench.progress import Progress, Update
from twinbench.text import plural


def build_between_runs(build: Callable[[Progress], Made], progress: Progress) -> Made:
    """Waits only if there is something to build."""
    if (built := find_built(build)) is not None:
        return built
    waiting = Update("Waiting for the runs on this host to end, since a build disturbs them")
    tell_once = cache(progress)
    with take_turn(HERE, BUILD, lambda *_: tell_once(waiting)):
        return build(progress)


def build_guest(definition: ImageDefinition, progress: Progress, refresh: bool = False) -> Image:
    """With its default kernel, in this process."""
    return build_between_runs(partial(build_with_kernel, definition, refresh=refresh), progress)[0]


def export_machine(
    kind: str, key_file: Path, target: Path, progress: Progress, refresh: bool
) -> None:
    """It replaces no file, since that could be the disk of a machine."""
    keys = read_public_keys(key_file)
    if os.path.lexists(target):
        raise InputError(f"{target} exists.", "Remove it, or name another file with -o.")
    with (
        InputError.explaining(f"{target} cannot be written", "Name another file with -o."),
        replacing(target) as unfinished,
    ):
        sealed = build_between_runs(partial(build_machine, refresh=refresh), progress)
        progress(Update(f"Adding {plural(len(keys), 'key')}, and writing {target}"))
        with TemporaryDirectory(prefix=".export-", dir=sealed.parents[1]) as name:
            (work := Path(name, "work")).mkdir()
            export_disk(copy_with_keys(sealed, keys, Path(name)), kind, unfinished, work)
