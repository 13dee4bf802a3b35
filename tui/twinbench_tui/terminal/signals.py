"""Ends the viewer when its terminal goes away, or when it is told to."""

import contextlib
import os
import select
import signal
import sys
import threading
from collections.abc import Callable, Iterator

# Textual sets handlers for these and leaves them behind.
_TEXTUAL_SIGNALS = (signal.SIGTSTP, signal.SIGCONT, signal.SIGWINCH)
_LEAVE_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextlib.contextmanager
def ending_with_the_terminal(leave: Callable[[], object]) -> Iterator[None]:
    """INT and TERM call `leave`. A hang-up kills the process, even where HUP is ignored.

    On a dead terminal Textual spins at a full core, and its orderly exit can wait for ever on
    output. A viewer owns nothing that needs tidying, and there is no screen left to restore.
    """
    with contextlib.ExitStack() as stack:
        for number in (signal.SIGHUP, *_LEAVE_SIGNALS, *_TEXTUAL_SIGNALS):
            stack.callback(signal.signal, number, signal.getsignal(number))
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        for number in _LEAVE_SIGNALS:
            signal.signal(number, lambda *_: leave())

        done, finish = os.pipe()
        stack.callback(os.close, done)
        watcher = threading.Thread(target=_await_hang_up, args=(done,), name="hang-up", daemon=True)
        watcher.start()
        stack.callback(watcher.join)
        stack.callback(os.close, finish)
        yield


def _await_hang_up(done: int) -> None:
    """The kernel signals only the session's leader, which need not pass it on."""
    poller = select.poll()
    for descriptor in (sys.stdin.fileno(), done):
        poller.register(descriptor, select.POLLHUP)
    if done not in dict(poller.poll()):
        os.kill(os.getpid(), signal.SIGHUP)
