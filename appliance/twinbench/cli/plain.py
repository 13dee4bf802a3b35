"""A live run in plain lines, for pipes, logs and serial lines."""

import time
from collections.abc import Iterator

from twinbench.analysis.result import Result
from twinbench.analysis.rows import name_row
from twinbench.cli.output import note
from twinbench.host.affinity import off_the_guests_cpus
from twinbench.plan.hidden import hide_shared
from twinbench.report.wording import describe_activity
from twinbench.stats.figures import format_change, format_interval
from twinbench.store.reader import Run
from twinbench.store.results import read_result

POLL_SECONDS = 0.5


def follow_in_lines(run: Run) -> None:
    """Returns when the run has ended. Nothing is said twice."""
    said: set[object] = set()
    result: Result | None = None
    note(f"Run {run.spec.id}: {hide_shared(run.spec.plan).title}")
    with off_the_guests_cpus(run.spec.bench):
        while (result := read_result(run, result)).live:
            for key, line in find_news(result):
                if key not in said:
                    said.add(key)
                    note(line)
            time.sleep(POLL_SECONDS)


def find_news(result: Result) -> Iterator[tuple[object, str]]:
    """Each line that holds now, with the key under which it is news only once."""
    spec, status = result.spec, result.status
    for label in result.labels:
        yield label.name, f"{label.name.upper()}: {label.text}"
    for warning in result.warnings:
        yield "".join(filter(str.isalpha, warning)), f"Warning: {warning}"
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
        brief = (
            activity.model_copy(update={"detail": ""}) if activity.point is not None else activity
        )
        line = describe_activity(spec, status.model_copy(update={"activity": brief}), result.rounds)
        yield (line, sum(event.kind == "action" for event in result.events)), line
