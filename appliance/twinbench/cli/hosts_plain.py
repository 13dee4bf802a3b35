"""Several hosts' live runs in plain lines: news under each host's name, and tables of them all."""

import contextlib
import time
from collections.abc import Iterator, Sequence

from twinbench.analysis.result import Result
from twinbench.analysis.rows import name_row
from twinbench.cli.output import note
from twinbench.cli.plain import POLL_SECONDS, find_news
from twinbench.host.affinity import off_the_guests_cpus
from twinbench.plan.hidden import hide_shared
from twinbench.stats.figures import format_change, format_interval
from twinbench.store.reader import Run
from twinbench.store.results import read_result
from twinbench.text import columns, plural

_ABREAST = 4  # hosts in one table


def follow_hosts_in_lines(runs: Sequence[Run]) -> None:
    """Returns when all have ended. A table follows each round that any of them completes."""
    said: set[object] = set()
    spec, tabled = runs[0].spec, None
    note(f"Run {spec.shared_id} on {plural(len(runs), 'host')}: {hide_shared(spec.plan).title}")
    with contextlib.ExitStack() as stack:
        for run in runs:
            stack.enter_context(off_the_guests_cpus(run.spec.bench))
        results = list(map(read_result, runs))
        while any(result.live for result in results):
            for result in results:
                for key, line in _news(result):
                    if (result.spec.id, key) not in said:
                        said.add((result.spec.id, key))
                        note(f"[{result.spec.host_name}] {line.strip()}")
            rounds = [result.rounds for result in results]
            if any(rounds) and rounds != tabled:
                tabled = rounds
                for first in range(0, len(results), _ABREAST):
                    note(f"\n{_table(results[first : first + _ABREAST])}\n")
            time.sleep(POLL_SECONDS)
            results = list(map(read_result, runs, results))


def _news(result: Result) -> Iterator[tuple[object, str]]:
    yield from find_news(result)
    if failure := result.status.failure:
        yield failure, f"{failure.message}\n{failure.hint or ''}"


def _table(results: Sequence[Result]) -> str:
    cells = [_cells(result) for result in results]
    names = dict.fromkeys(name for each in cells for name in each)
    return columns([[name, *(each.get(name, "-") for each in cells)] for name in names])


def _cells(result: Result) -> dict[str, str]:
    labels = "".join(f", {label.name}" for label in result.labels)
    cells = {
        "host": result.spec.host_name,
        "": f"{result.status.state}, {plural(result.rounds, 'round')}{labels}",
    }
    for row in result.judged_rows:
        if (judgement := row.judgement).rounds:
            change, interval = format_change(judgement.change), format_interval(judgement.interval)
            cells[name_row(result.spec, row)] = f"{change} ({interval}) {judgement.verdict}"
    return cells
