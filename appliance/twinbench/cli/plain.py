"""A live run in plain lines, for pipes, logs and serial lines."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from twinbench.analysis.result import Result
from twinbench.analysis.rows import name_row
from twinbench.cli.output import Pulse, note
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


class News(NamedTuple):
    """Its line is printed whenever the topic's state is another than before."""

    topic: object
    line: str
    state: object = True


def follow_in_lines(runs: Sequence[Run]) -> None:
    """Returns when all have ended. Several hosts get tables of them all."""
    said: dict[object, object] = {}
    specs, several, tabled = [run.spec for run in runs], len(runs) > 1, None
    hosts = f" on {plural(len(runs), 'host')}" * several
    note(f"Run {name_group(specs)}{hosts}: {hide_shared(specs[0].plan).title}")

    def with_host(result: Result, line: str) -> str:
        return f"[{result.spec.host_name}] {line.strip()}" if several else line

    with contextlib.ExitStack() as stack:
        for spec in specs:
            stack.enter_context(off_the_guests_cpus(spec.host))
        pulse = stack.enter_context(Pulse())
        results = list(map(read_result, runs))
        while live := [result for result in results if result.live]:
            for result in results:
                for topic, line, state in find_news(result):
                    if said.get((result.spec.id, topic)) != state:
                        said[result.spec.id, topic] = state
                        pulse.say(with_host(result, line))
            stages = [_stage(result.rounds) for result in results]
            if several and any(stages) and stages != tabled:
                tabled = stages
                for first in range(0, len(results), _ABREAST):
                    pulse.say(f"\n{_table(results[first : first + _ABREAST])}\n")
            pulse.beat("; ".join(with_host(result, _describe(result)) for result in live))
            time.sleep(POLL_SECONDS)
            results = list(map(read_result, runs, results))


def find_news(result: Result) -> Iterator[News]:
    """All that holds now and deserves a line that stays."""
    spec, status = result.spec, result.status
    for label in result.labels:
        yield News(("label", label.name), f"{label.name.upper()}: {label.text}")
    for key, warning in result.keyed_warnings.items():
        yield News(("warning", key), f"Warning: {warning}")
    for arm in result.arms:
        if arm.boot and arm.verified:
            name, seen = arm.arm.name, arm.boot.observation
            yield News(("arm", name), f"Arm {name} verified: {seen.virt}, Linux {seen.kernel}")

    for row in result.judged_rows:
        judgement, name = row.judgement, name_row(spec, row)
        if judgement.rounds:
            yield News(
                ("row", name),
                f"  {name} after round {judgement.rounds}: {format_change(judgement.change)} "
                f"({format_interval(judgement.interval)}), {judgement.verdict}",
                (_stage(judgement.rounds), judgement.verdict),
            )
        elif row.provisional_change is not None and status.activity.point != row.point.index:
            change = format_change(row.provisional_change)
            yield News(("provisional", name), f"  {name}: {change}, provisional")

    # Each step up to the first trial has a line. The pulse shows the rest, which repeats.
    phase, line = status.activity.phase, _describe(result)
    if status.state != "running" or status.waiting or phase == "building":
        yield News("activity", line, line)
    elif result.rounds or phase in ("booting", "measuring"):
        yield News("activity", line, "measuring" if result.rounds else phase)
    if failure := status.failure:
        yield News("failure", f"{failure.message}\n{failure.hint or ''}", failure)


def _stage(rounds: int) -> int:
    """It changes after rounds 1, 2, 4, 8 and so on, since intervals narrow ever more slowly."""
    return rounds.bit_length()


def _describe(result: Result) -> str:
    return describe_activity(result.spec, result.status, result.rounds)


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
