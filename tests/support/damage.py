"""Damages a run's file in one place after another, and watches what each reader makes of it."""

import contextlib
import functools
import os
import random
import sqlite3
from collections import Counter
from lzma import decompress
from pathlib import Path

from twinbench.analysis.deltas import find_deltas
from twinbench.errors import StoreError
from twinbench.model.attachments import ArmSettings
from twinbench.report.formats import render
from twinbench.store.ownership import take_ownership
from twinbench.store.reader import Run
from twinbench.store.results import read_result
from twinbench.store.summary_cache import recall_summaries
from twinbench.store.writer import RunWriter

PAGE = 4096
HEADER = 100
_REAL_RUN = Path(__file__).parents[1] / "store/formats/2-demo.sql.xz"


class Sweep:
    """On a real run of 16 rounds, given one more round, a discarded one and one under way."""

    def __init__(self, folder):
        self.path = folder / "swept.db"
        with contextlib.closing(sqlite3.connect(self.path)) as db:
            db.executescript(decompress(_REAL_RUN.read_bytes()).decode())
        with self._live(), RunWriter(self.path) as writer:
            writer.update(state="running")
            attempt, chance = _add_attempt(writer, 17), random.Random(1)
            for arm in writer.spec.plan.arms:
                sysctls = {f"vm.x{n}": chance.randbytes(20).hex() for n in range(800)}
                writer.add_settings(attempt, arm.name, ArmSettings(sysctls=sysctls))
            self._earlier = read_result(writer)
            writer.discard_unfinished("a guest hung")
            _complete(writer, _add_attempt(writer, 17))
            _add_attempt(writer, 18)
        self.content = self.path.read_bytes()
        self._readers = (self.report, self.csv, self.detail, self.feed, self.runs, self.resume)
        self._sound = {reader: reader() for reader in self._readers}

    def flips(self, places):
        """Each place is a bit's number."""
        for place in places:
            content = bytearray(self.content)
            content[place // 8] ^= 1 << place % 8
            yield f"bit {place}", content

    def places(self, count, seed=1):
        """Half anywhere, a quarter where pages say what they hold, and a quarter in the schema."""
        chance, size = random.Random(seed), len(self.content)
        for _ in range(count // 4):
            yield from (chance.randrange(8 * size) for _ in range(2))
            yield 8 * chance.randrange(0, size, PAGE) + chance.randrange(8 * 24)
            yield chance.randrange(8 * HEADER, 8 * PAGE)

    def lost_pages(self, step=1):
        for at in range(0, len(self.content), step * PAGE):
            yield f"page at {at}", self.content[:at] + bytes(PAGE) + self.content[at + PAGE :]

    def cuts(self, step=1):
        size = len(self.content)
        for at in (*range(0, size, step * PAGE), *range(size - 1, size - PAGE, -step * 64)):
            yield f"cut at {at}", self.content[:at]

    def run(self, damages):
        """How many were noticed or harmless, and a line for each reading that was neither."""
        counts, wrong = Counter(), []
        for name, content in damages:
            for suffix in ("-wal", "-shm"):
                Path(f"{self.path}{suffix}").unlink(missing_ok=True)
            self.path.write_bytes(content)
            noticed = False
            for reader in self._readers:
                try:
                    if reader() != self._sound[reader]:
                        wrong.append(f"{name}, {reader.__name__}: another result")
                except Exception as error:
                    noticed = True
                    if not (isinstance(error, StoreError) and "is damaged" in error.message):
                        wrong.append(f"{name}, {reader.__name__}: {error!r}")
            counts["noticed" if noticed else "harmless"] += 1
        return counts, wrong

    def report(self):
        """Every format but CSV is made from this alone."""
        with Run(self.path) as run:
            return read_result(run)

    def csv(self):
        """A calibration reads the same trials."""
        return render("csv", [self._sound_result])

    def detail(self):
        with Run(self.path) as run:
            return run.point_trials(2, 100, with_output=True), run.latest_consoles()

    def feed(self):
        with self._live(), Run(self.path) as run:
            return read_result(run, self._earlier)

    def runs(self):
        [summary] = recall_summaries([self.path], self.path.with_name("summaries"))
        if summary.problem:
            raise StoreError(summary.problem)
        return summary

    def resume(self):
        with RunWriter(self.path) as writer:
            writer.check_integrity()
            writer.discard_unfinished("the runner was killed")
            _complete(writer, _add_attempt(writer, 18))
            return writer.files(), writer.deltas(), writer.invalid_trials(), len(writer.events())

    @functools.cached_property
    def _sound_result(self):
        return self.report()

    @contextlib.contextmanager
    def _live(self):
        lock = take_ownership(self.path)
        try:
            yield
        finally:
            os.close(lock)


def _add_attempt(writer, number):
    attempt = writer.begin_attempt(number, [], writer.latest_host())
    for boot in writer.latest_boots().values():
        writer.add_boot(attempt, boot)
    for at, trial in enumerate(writer.trials(1, with_output=True)):
        writer.add_trial(attempt, trial._replace(problem=None if at % 25 else "no answer"))
    writer.add_event("warning", f"The host was hot in attempt {attempt}.")
    return attempt


def _complete(writer, attempt):
    deltas = find_deltas(writer.spec, writer.trials(attempt), finished=True)
    writer.complete_attempt(attempt, 30, deltas)
