"""Builds that are no run's own. They use every core, so they wait for the runs before them."""

from collections.abc import Callable
from functools import cache, partial

from twinbench.build.cache import Made, find_built
from twinbench.build.image import Image
from twinbench.build.kernel import build_with_kernel
from twinbench.machines.local_queue import HERE, take_turn
from twinbench.model.image import ImageDefinition
from twinbench.progress import Progress, Update


def build_between_runs(build: Callable[[Progress], Made], progress: Progress) -> Made:
    """Waits only if there is something to build."""
    if (built := find_built(build)) is not None:
        return built
    waiting = Update("Waiting for the runs on this host to end, since a build disturbs them")
    tell_once = cache(progress)
    with take_turn(HERE, "build", lambda *_: tell_once(waiting)):
        return build(progress)


def build_guest(definition: ImageDefinition, progress: Progress, refresh: bool = False) -> Image:
    """With its default kernel, in this process."""
    return build_between_runs(partial(build_with_kernel, definition, refresh=refresh), progress)[0]
