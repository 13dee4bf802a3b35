"""Acting on several machines at once."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

from twinbench.machines.protocols import Lab, Machine

Item = TypeVar("Item")


Answer = TypeVar("Answer")


def pause_all(lab: Lab) -> None:
    for machine in (*lab.guests, *lab.drivers):
        machine.set_paused(True)


def side_by_side(
    work: Callable[[Item], Answer], items: Iterable[Item], machines: Iterable[Machine]
) -> list[Answer]:
    """The first failure is raised at once: the other machines are not waited for."""
    items = list(items)
    with ThreadPoolExecutor(max(len(items), 1)) as pool:
        futures = [pool.submit(work, item) for item in items]
        for future in wait(futures, return_when=FIRST_EXCEPTION).done:
            if error := future.exception():
                for machine in machines:
                    machine.agent.on_end()
                raise error
        return [future.result() for future in futures]


def prepare_all(lab: Lab) -> None:
    side_by_side(lambda machine: machine.prepare(), lab.guests, lab.guests)
