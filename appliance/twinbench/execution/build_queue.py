"""Builds use every core, so they wait for the runs before them."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TypeVar

from twinbench.build.cache import Progress
from twinbench.machines.local_queue import HERE, take_turn

Built = TypeVar("Built")


class _NotCached(Exception):
    pass


@contextlib.contextmanager
def _turn_to_build(progress: Progress) -> Iterator[None]:
    waited = False

    def while_waiting(*_: object) -> None:
        nonlocal waited
        if not waited:
            progress("Waiting for the runs on this host to end, since a build disturbs them", "")
        waited = True

    with take_turn(HERE, "build", while_waiting):
        yield


def find_built(build: Callable[[Progress], Built]) -> Built | None:
    """None if there is something to build, which shows when `build` reports a step."""

    def object_to_work(*_: str) -> None:
        raise _NotCached

    with contextlib.suppress(_NotCached):
        return build(object_to_work)
    return None


def build_between_runs(build: Callable[[Progress], Built], progress: Progress) -> Built:
    """Waits only if there is something to build."""
    if (built := find_built(build)) is not None:
        return built
    with _turn_to_build(progress):
        return build(progress)
