"""When fio's jobs ran, since rates add up only among those that ran together."""

import itertools

from twinbench.workloads.parsers.fio_jobs import FioJob
from twinbench.workloads.parsers.parsed import Unreadable

Span = tuple[float, float]  # a job's start and end, in milliseconds

# `elapsed` is rounded up to a second, and includes starting and reaping the jobs.
_ELAPSED_SLACK = 1500


def busy_milliseconds(jobs: list[FioJob]) -> float:
    """For how long at least one job was at work. Raises Unreadable."""
    _refuse_merged_waits(jobs)
    hosts: dict[str, list[FioJob]] = {}
    for job in jobs:
        if job.directions:
            hosts.setdefault(job.hostname, []).append(job)
    busy = reached = 0.0
    for start, end in sorted(span for each in hosts.values() for span in _spans(each)):
        busy += max(0, end - max(start, reached))
        reached = max(reached, end)
    return max(1, busy)


def _refuse_merged_waits(jobs: list[FioJob]) -> None:
    """A group's rate is all its work over its longest job's time, even if its jobs took turns."""
    earlier = {""}
    for job in jobs:
        copies = job.option("numjobs", "1")
        is_group = copies.isdecimal() and job.job_runtime > (float(copies) + 0.5) * job.length + 100
        is_late = is_group and "startdelay" in job.options and job.has("startdelay")
        if is_late or job.option("wait_for") not in earlier:
            raise Unreadable(
                f"{job.title} stands for a group whose jobs did not start together; "
                "run fio without group_reporting"
            )
        earlier.add(job.jobname)


def _spans(jobs: list[FioJob]) -> list[Span]:
    """Those of one host, whose clock need not agree with another's."""
    if len(jobs) == 1 or all(job.job_start for job in jobs):
        first = min(job.job_start for job in jobs)
        return [(job.job_start - first, job.job_start - first + job.length) for job in jobs]
    # Older versions show neither a bare `stonewall` nor a bare `new_group`, and both begin a group.
    in_turn, together = _schedule(jobs, waits=True), _schedule(jobs, waits=False)
    elapsed = 1000 * jobs[-1].elapsed
    if in_turn == together or not elapsed:
        return in_turn
    could_wait = _end(in_turn) <= elapsed
    could_overlap = elapsed - _end(together) < _ELAPSED_SLACK
    if could_wait != could_overlap:
        return in_turn if could_wait else together
    raise Unreadable(
        "this version of fio does not show whether its groups ran together or in turn; "
        "write stonewall=1 or new_group=1, with the value"
    )


def _schedule(jobs: list[FioJob], waits: bool) -> list[Span]:
    """By their options. `waits` is what a group does that shows no reason for being one."""
    spans: list[Span] = []
    ends: dict[str, float] = {}
    barrier = latest = 0.0
    for before, job in itertools.pairwise(jobs[:1] + jobs):
        if job.groupid > before.groupid and (
            job.has("stonewall") or (waits and not job.has("new_group"))
        ):
            barrier = latest
        delay, ramp = job.milliseconds("startdelay"), job.milliseconds("ramp_time")
        if delay is None or ramp is None:
            raise Unreadable(f"it is unknown when {job.title} began; give it a fixed startdelay")
        start = max(barrier, delay, ends.get(job.option("wait_for"), 0)) + ramp
        spans.append((start, start + job.length))
        ends[job.jobname] = max(ends.get(job.jobname, 0), start + job.length)
        latest = max(latest, start + job.length)
    return spans


def _end(spans: list[Span]) -> float:
    return max(end for _, end in spans)
