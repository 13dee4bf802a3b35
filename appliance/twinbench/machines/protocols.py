"""All that the runner asks of a guest, whatever runs it."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Protocol, TypeVar

from twinbench.machines.agent_client import AgentClient
from twinbench.machines.console import Console
from twinbench.mitigations.observation import Observation

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Machine(Protocol):
    agent: AgentClient
    console: Console

    def prepare(self) -> None:
        """Once, before the first boot."""

    def start(self) -> None:
        """Begin a fresh boot."""

    def finish_boot(self) -> Observation:
        """Wait until it can run a trial."""

    def set_paused(self, paused: bool) -> None:
        """Does nothing to a guest that is not up."""

    def set_pinned(self, pinned: bool) -> None:
        """Once booted it is, to the cores that all arms share. Unpinned, arms can overlap."""

    def read_waits(self) -> list[float]:
        """For each vCPU, the seconds that the host has kept it waiting. Empty if it cannot say."""

    def stop(self) -> None:
        """Safe at any moment, and more than once."""


class Lab(Protocol):
    @property
    def arms(self) -> Mapping[str, Machine]: ...

    @property
    def driver(self) -> Machine | None: ...

    @property
    def addresses(self) -> Mapping[str, tuple[str, str]]:
        """Arm -> its own address and the driver's, on the link between them."""

    @property
    def scratch(self) -> str:
        """The folder, inside the guests, that workloads may write in."""

    @property
    def direct_scratch(self) -> str:
        """The same on the disk that bypasses the host's page cache."""


def pause_all(lab: Lab) -> None:
    for guest in filter(None, (*lab.arms.values(), lab.driver)):
        guest.set_paused(True)


def side_by_side(
    work: Callable[[Item], Outcome], items: Iterable[Item], guests: Iterable[Machine]
) -> list[Outcome]:
    """The first failure is raised at once: the other guests are not waited for."""
    items = list(items)
    with ThreadPoolExecutor(max(len(items), 1)) as pool:
        futures = [pool.submit(work, item) for item in items]
        for future in wait(futures, return_when=FIRST_EXCEPTION).done:
            if error := future.exception():
                for guest in guests:
                    guest.agent.on_end()
                raise error
        return [future.result() for future in futures]
