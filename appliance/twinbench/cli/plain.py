"""A live run in plain lines, for pipes, logs and serial lines."""

import contextlib
import time
from collections.abc import Iterator, Sequence

from twinbench.analysis.result import Result
from twinbench.analysis.rows import name_row
from twinbench.cli.output import note
from twinbench.host.affinity import off_the_guests_cpus
from twinbench.plan.hidden import hide_shared
from twinbench.report.wording import describe_activity
from twinbench.service.group import name_group
from twinbench.stats.figures import format_change, format_interval
from twinbench.store.reader import Run
from twinbench.store.results import read_result
from twinbench.text import columns, plural

POLL_SECONDS = 0.5
_ABREAST = 4  # hosts in one table


def follow_in_lines(runs: Sequence[Run]) -> None:
    """Returns when all have ended. Nothing is said twice. Several hosts get tables of them all."""
    said: set[object] = set()
    specs, several, tabled = [run.spec for run in runs], len(runs) > 1, None
    hosts = f" on {plural(len(runs), 'host')}" * several
    note(f"Run {name_group(specs)}{hosts}: {hide_shared(specs[0].plan).title}")
    with contextlib.ExitStack() as stack:
        for spec in specs:
            stack.enter_context(off_the_guests_cpus(spec.host))
        results = list(map(read_result, runs))
        while any(result.live for result in results):
            for result in results:
                for key, line in find_news(result):
                    if (result.spec.id, key) not in said:
                        said.add((result.spec.id, key))
                        note(f"[{result.spec.host_name}] {line.strip()}" if several else line)
            rounds = [result.rounds for result in results]
            if several and any(rounds) and rounds != tabled:
                tabled = rounds
                for first in range(0, len(results), _ABREAST):
                    note(f"\n{_table(results[first : first + _ABREAST])}\n")
            time.sleep(POLL_SECONDS)
            results = list(map(read_result, runs, results))


def find_news(result: Result) -> Iterator[tuple[object, str]]:
    """Each line that holds now, with the key under which it is news only once."""
    spec, status = result.spec, result.status
    for label in result.labels:
        yield label.name, f"{label.name.upper()}: {label.text}"
    for key, warning in result.keyed_warnings.items():
        yield ("warning", key), f"Warning: {warning}"
    for arm in result.arms:
        if arm.boot and arm.verified:
            seen = arm.boot.observation
            yield arm.arm.name, f"Arm {arm.arm.name} verified: {seen.virt}, Linux {seen.kernel}"

    for row in result.judged_rows:
        judgement, name = row.judgement, name_row(spec, row)
        if judgement.rounds:
            yield (
                (name, judgement.rounds),
                f"  {name} after round {judgement.rounds}: {format_change(judgement.change)} "
                f"({format_interval(judgement.interval)}), {judgement.verdict}",
            )
        elif row.provisional_change is not None and status.activity.point != row.point.index:
            yield (name, 0), f"  {name}: {format_change(row.provisional_change)}, provisional"

    activity = status.activity
    is_over = activity.phase == "measuring" and not result.records.under_way  # with its round
    if activity.phase != "warming up" and not is_over:
        brief = activity.changed(detail="") if activity.point is not None else activity
        line = describe_activity(spec, status.changed(activity=brief), result.rounds)
        yield (line, sum(event.kind == "action" for event in result.events)), line
    if failure := status.failure:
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
