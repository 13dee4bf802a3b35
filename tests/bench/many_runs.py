"""Listing, history and Home at 10,000 runs."""

import contextlib
import sqlite3
import subprocess
import time
from datetime import UTC, datetime, timedelta

from tests.bench.figure import Figure
from tests.bench.viewing import TWINBENCH, as_installed, on_terminal
from tests.support.nights import add_night
from twinbench import paths
from twinbench.store.checksums import keep_checksums

RUNS = 10_000
_RENAME = "UPDATE meta SET value = json_set(value, '$.id', ?, '$.created', ?) WHERE key = 'spec'"


def measure(work):
    environment, folder = as_installed(work), paths.home() / "runs"
    nights = [(folder / f"{add_night(night)}.db").read_bytes() for night in range(1, 21)]
    for number in range(RUNS - len(nights)):
        (file := folder / f"f{number:07x}.db").write_bytes(nights[number * 7 % len(nights)])
        created = datetime(2000, 1, 1, tzinfo=UTC) + timedelta(days=number)
        with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as db:
            keep_checksums(db)
            db.execute("PRAGMA synchronous = OFF")
            db.execute(_RENAME, (file.stem, created.isoformat()))
    time.sleep(4)  # a file that was written just now is not yet taken on trust

    def timed(*words):
        started = time.perf_counter()
        subprocess.run([*TWINBENCH, *words], env=environment, capture_output=True, check=True)
        return time.perf_counter() - started

    for command, most in (("runs", 2), ("history", 5)):
        first, again = timed(command), timed(command)
        yield Figure(f"twinbench {command}, of {RUNS:,} that it has never seen", f"{first:.3g} s")
        yield Figure(
            f"twinbench {command}, from then on", f"{again:.3g} s", f"{most} s", again <= most
        )
    yield from measure_home(environment)


def measure_home(environment):
    with on_terminal(TWINBENCH, environment) as viewer:

        def answers(keys, word):
            return viewer.cost_of(lambda: (viewer.press(keys), viewer.sees(word))).seconds

        listed = answers("", "finished")
        yield Figure("Home lists them after", f"{listed:.3g} s", "3 s", listed <= 3)
        viewer.watch(20)  # while it estimates the plans
        steps = (("\t", "Mark"), (" ", "1 marked"), ("/", "filter"), ("#", "#"), ("x", "Nothing"))
        slowest = max(answers(*step) for step in steps)
        yield Figure("Home's slowest key", f"{slowest:.2g} s", "0.3 s", slowest <= 0.3)
        idle = viewer.cost_of(lambda: viewer.watch(70))
        share = idle.cpu_seconds / idle.seconds
        yield Figure("Home, left alone", f"{share:.2%} of a core", "1%", share <= 0.01)
