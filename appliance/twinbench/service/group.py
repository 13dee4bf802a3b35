"""A plan's runs on all its hosts, each with its own runner. One host is a group of one."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

from twinbench.errors import TwinbenchError
from twinbench.model.spec import Spec
from twinbench.store.reader import Run

Item = TypeVar("Item")


Answer = TypeVar("Answer")


def blame_hosts(errors: Mapping[str, TwinbenchError], hosts: int) -> TwinbenchError:
    """One error for all. A failure outweighs a tripped gate, as it does on one host."""
    if hosts == 1:
        return next(iter(errors.values()))
    hints = dict.fromkeys(error.hint for error in errors.values() if error.hint)
    joined = TwinbenchError(
        "\n".join(f"{name}: {error.message}" for name, error in errors.items()), "\n".join(hints)
    )
    joined.exit_status = min(error.exit_status for error in errors.values())
    return joined


def at_once(work: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer | TwinbenchError]:
    """In daemon threads: unlike a pool's, Ctrl+C need not wait for a silent host."""
    futures: list[Future[Answer | TwinbenchError]] = [Future() for _ in items]

    def attempt(item: Item, future: Future[Answer | TwinbenchError]) -> None:
        try:
            future.set_result(work(item))
        except TwinbenchError as error:
            future.set_result(error)
        except BaseException as error:
            future.set_exception(error)

    for pair in zip(items, futures, strict=True):
        if len(items) == 1:  # a build in the foreground needs this thread's signals
            attempt(*pair)
        else:
            threading.Thread(target=attempt, args=pair, daemon=True).start()
    return [future.result() for future in futures]


@contextlib.contextmanager
def open_runs(run_files: Sequence[Path]) -> Iterator[list[Run]]:
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(Run(run_file)) for run_file in run_files]


def name_group(specs: Sequence[Spec]) -> str:
    return specs[0].shared_id if len(specs) > 1 else specs[0].id
