"""A running command's output, collected until it ends."""

from __future__ import annotations

import os
import select
import subprocess
import time

from .output import Capped


class Streams:
    def __init__(self, child: subprocess.Popen[bytes]) -> None:
        assert child.stdout and child.stderr
        self._child, self.stdout, self.stderr = child, Capped(), Capped()
        self._open = {child.stdout.fileno(): self.stdout, child.stderr.fileno(): self.stderr}

    def follow(self, deadline: float, *signs: int) -> bool:
        """Until the shell itself ends, or one of `signs` can be read. False if time ran out.

        The shell's children may keep the pipes open.
        """
        try:
            ended = [os.pidfd_open(self._child.pid)]
        except (AttributeError, OSError):  # before Python 3.9 or Linux 5.3
            ended = []
        try:
            while self._child.poll() is None:
                left = deadline - time.monotonic()
                if left <= 0:
                    return False
                watched = [*self._open, *ended, *signs]
                ready = select.select(watched, [], [], left if ended else 0.005)[0]
                if any(sign in ready for sign in signs):
                    break
                for descriptor in self._open.keys() & ready:
                    data = os.read(descriptor, 65536)
                    self._open[descriptor].add(data)
                    if not data:
                        del self._open[descriptor]
            return True
        finally:
            for descriptor in ended:
                os.close(descriptor)

    def drain(self) -> None:
        for descriptor in select.select(list(self._open), [], [], 0)[0]:
            self._open[descriptor].add(os.read(descriptor, 1 << 20))
