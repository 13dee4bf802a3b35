"""Keeping the host awake: a suspend in the middle of a round spoils it."""

import contextlib
import logging
import select
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from twinbench.errors import MachineError, SuspendError
from twinbench.host.facts import find_batteries
from twinbench.host.kernel_files import ROOT
from twinbench.process import find_program

log = logging.getLogger(__name__)

_ANSWER_SECONDS = 5.0
_SHORTEST_SLEEP = 1.0  # well above the delay between reading one clock and the other
# Closing the lid overrides a lock on sleep alone.
_LOCK = ("--what=sleep:handle-lid-switch", "--mode=block", "--who=twinbench", "--why=Measuring")
# This runs only once the lock is taken, and ends with its input: the kernel closes that pipe
# however its owner dies, so no lock outlives a run.
_HOLDER = ("sh", "-c", "echo held; exec cat")


@contextlib.contextmanager
def hold_off_suspend(root: Path = ROOT) -> Iterator[str | None]:
    """Yields a warning if this is a laptop and it may suspend all the same."""
    with contextlib.ExitStack() as stack:
        if _take_lock(stack) or not find_batteries(root):
            yield None
        else:
            yield "Could not hold off suspend. Keep the lid open, and turn off automatic suspend."


@contextlib.contextmanager
def staying_awake() -> Iterator[None]:
    """Raises at the end if the host slept after all, which also excuses a guest's failure."""
    before = _seconds_asleep()
    try:
        yield
    except MachineError:
        _refuse_sleep(before)
        raise
    _refuse_sleep(before)


def _refuse_sleep(before: float) -> None:
    if (slept := _seconds_asleep() - before) > _SHORTEST_SLEEP:
        raise SuspendError(
            f"The host was suspended for {slept:.0f} s.",
            "Turn off automatic suspend, then continue with `twinbench resume`.",
        )


def _seconds_asleep() -> float:
    """Since boot. Only the first of these clocks goes on during a suspend."""
    return time.clock_gettime(time.CLOCK_BOOTTIME) - time.monotonic()


def _take_lock(stack: contextlib.ExitStack) -> bool:
    program = find_program("systemd-inhibit")
    if program is None:
        return False
    holder = subprocess.Popen(
        [program, *_LOCK, *_HOLDER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,  # without a terminal it cannot ask for a password
    )
    stack.callback(_release, holder)
    assert holder.stdout is not None
    answered, _, _ = select.select([holder.stdout], [], [], _ANSWER_SECONDS)
    answer = holder.stdout.readline() if answered else b""
    log.debug("systemd-inhibit answered %r", answer)
    return answer == b"held\n"


def _release(holder: "subprocess.Popen[bytes]") -> None:
    with holder:
        holder.terminate()
