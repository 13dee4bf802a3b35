"""fio's JSON, summed over its jobs and directions. Its MB is 10**6 bytes, and stays so here."""

import math
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from twinbench.workloads.parsers.documents import Amount, cause, find_documents, read_as
from twinbench.workloads.parsers.fio_jobs import FioJob
from twinbench.workloads.parsers.fio_timeline import busy_milliseconds
from twinbench.workloads.parsers.parsed import Metrics, Parsed, Unreadable, contradiction, excerpt

_PERCENTILES = {"p50": "50.000000", "p99": "99.000000"}
# Each lets a time-based job end before its time.
_EARLY_ENDS = ("exitall", "exit_what", "steadystate", "number_ios", "io_size")


class _Report(BaseModel):
    timestamp_ms: Amount = 0
    options: dict[str, Any] = Field({}, alias="global options")
    jobs: list[FioJob] = Field(validation_alias=AliasChoices("jobs", "client_stats"))


def parse(text: str) -> Parsed:
    failure = None
    try:
        documents, remarks = find_documents(text, "fio", "--output-format=json")
        report = _last_of_one_run([read_as(_Report, document, "fio") for document in documents])
        jobs = [
            job.model_copy(update={"shared": report.options})
            for job in report.jobs
            if job.jobname != "All clients"
        ]
        failure = _failure(jobs, remarks)
        return Parsed(_measure(jobs, remarks), failure or _impossibility(jobs))
    except Unreadable as problem:
        return Parsed(problem=failure or str(problem))


def _last_of_one_run(reports: list[_Report]) -> _Report:
    """With --status-interval, each report covers all that came before it."""
    firsts = [(report, job) for report in reports for job in report.jobs[:1]]
    # A ramp moves `job_start` once, so it tells runs apart only where there is none.
    starts = {
        job.job_start for report, job in firsts if "ramp_time" not in report.options | job.options
    } - {0}
    launches = [
        report.timestamp_ms / 1000 - job.elapsed
        for report, job in firsts
        if report.timestamp_ms and job.elapsed
    ]
    if len(starts) > 1 or (launches and max(launches) - min(launches) > 2):
        raise Unreadable(f"the output holds {max(2, len(starts))} runs of fio or more, not one")
    return reports[-1]


def _failure(jobs: list[FioJob], remarks: list[str]) -> str | None:
    for job in jobs:
        if job.error or job.total_err:
            code = job.error or job.first_error
            return excerpt(f"{job.title} failed with error {code}{cause(remarks)}")
    for line in remarks:
        if "terminating on signal" in line:
            return f"fio was interrupted ({excerpt(line)})"
    if any(job.has(option) for job in jobs for option in _EARLY_ENDS):
        return None
    for job in jobs:
        asked = job.has("time_based") and job.milliseconds("runtime")
        if asked and (ran := max(job.job_runtime, job.length)) < 0.9 * asked:
            return f"{job.title} was interrupted after {ran / 1000:g} s of {asked / 1000:g}"
    return None


def _impossibility(jobs: list[FioJob]) -> str | None:
    for job in jobs:
        for each in job.directions:
            seconds = each.runtime / 1000
            # fio 2 prints whole IOPS.
            if seconds and not math.isclose(
                each.iops * seconds, each.operations, rel_tol=0.05, abs_tol=1 + seconds
            ):
                work = f"{each.operations:g} operations in {seconds:g} s"
                return contradiction("fio", f"{work} are not {each.iops:g} IOPS")
    return None


def _measure(jobs: list[FioJob], remarks: list[str]) -> Metrics:
    directions = [each for job in jobs for each in job.directions]
    operations = sum(each.operations for each in directions)
    if not operations:
        raise Unreadable(f"fio completed no I/O{cause(remarks)}")
    for job in jobs:
        if job.hides_verification:
            raise Unreadable(
                f"{job.title} counts the reads that verify together with its work; "
                "give it do_verify=0, and verify in a run of its own"
            )
    busy = busy_milliseconds(jobs)
    shares = [(max(1, each.runtime) / busy, each) for each in directions]
    metrics: Metrics = {
        "throughput": (sum(share * each.iops for share, each in shares), "IOPS"),
        "bandwidth": (sum(share * each.bytes_per_second for share, each in shares) / 1e6, "MB/s"),
        "operations": (operations, "operations"),
    }
    keys = (None, *_PERCENTILES.values())
    metrics |= _latencies(
        "", [(each.operations, *map(each.microseconds, keys)) for each in directions]
    )
    syncs = [job.sync.lat_ns for job in jobs if job.sync.lat_ns.mean]
    return metrics | _latencies(
        "sync_", [(each.samples, *(each.at(key) / 1000 for key in keys)) for each in syncs]
    )


def _latencies(prefix: str, rows: list[tuple[float, ...]]) -> Metrics:
    """Each row has a count, a mean and the percentiles. One that is zero was not timed."""
    if not (total := sum(row[0] for row in rows)):
        return {}
    counts, means, *percentiles = zip(*rows, strict=True)
    metrics: Metrics = {}
    if all(means):
        mean = sum(count / total * each for count, each in zip(counts, means, strict=True))
        metrics[f"{prefix}latency"] = (mean, "us")
    for name, values in zip(_PERCENTILES, percentiles, strict=True):
        # Percentiles cannot be merged. The highest is a bound on that of all operations together.
        if all(values):
            metrics[f"{prefix}{name}"] = (max(values), "us")
    return metrics
