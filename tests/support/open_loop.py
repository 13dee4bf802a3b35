"""Reading what an open-loop load printed, and pausing its server."""

import contextlib
import os
import signal
import threading
import time
from dataclasses import dataclass

from twinbench.workloads.parsers import pairs


@dataclass
class Printed:
    text: str

    def __getitem__(self, name):
        return self.numbers[name]

    @property
    def numbers(self):
        return {name: each.value for name, each in pairs.parse(self.text).metrics.items()}

    @property
    def problem(self):
        return pairs.parse(self.text).problem

    def durations(self, name):
        """One for each request, in seconds and in order. A range counts as its upper end."""
        lines = [line for line in self.text.splitlines() if line.startswith(f"{name}=")]
        assert all(len(line) < 200 for line in lines)
        tokens = [token.split(":") for line in lines for token in line.split("=")[1].split()]
        return sorted(
            float(span.split("-")[-1]) / 1e6 for span, count in tokens for _ in range(int(count))
        )

    @property
    def answered(self):
        return self.durations("latencies")

    @property
    def unanswered(self):
        return self.durations("unanswered")

    @property
    def due(self):
        return len(self.answered) + len(self.unanswered)

    def percentile(self, percent):
        durations = sorted(self.answered + self.unanswered)
        return durations[len(durations) * percent // 100]


@contextlib.contextmanager
def pause(find_pids, after, seconds):
    """Stop some processes for a while during the block, or until its end if that comes first."""
    is_over = threading.Event()

    def send(pids, number):
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def plant():
        time.sleep(after)
        pids = find_pids()
        send(pids, signal.SIGSTOP)
        is_over.wait(seconds)
        send(pids, signal.SIGCONT)

    thread = threading.Thread(target=plant)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
