"""Keeping the host awake: a suspend in the middle of a round spoils it."""

import contextlib
import logging
import select
import subprocess
from collections.abc import Iterator
from pathlib import Path

from twinbench.host.kernel_files import ROOT
from twinbench.host.power import find_batteries
from twinbench.process import find_program

log = logging.getLogger(__name__)

_ANSWER_SECONDS = 5.0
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
