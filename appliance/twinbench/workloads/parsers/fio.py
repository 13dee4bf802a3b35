"""fio's JSON, summed over its jobs and directions. Its MB is 10**6 bytes, and stays so here."""

from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from twinbench.workloads.parsers.documents import Amount, Unreadable, cause, find_documents, read_as
from twinbench.workloads.parsers.parsed import Metrics, Parsed, excerpt, parsed_from

_PERCENTILES = {"p50": "50.000000", "p99": "99.000000"}


class _Latency(BaseModel):
    mean: Amount = 0
    percentile: dict[str, Amount] = {}


class _Direction(BaseModel):
    iops: Amount
    bw: Amount  # KiB/s
    bw_bytes: Amount | None = None
    runtime: Amount = 0  # ms
    total_ios: Amount | None = None
    clat_ns: _Latency | None = None
    clat: _Latency = _Latency()  # in microseconds, before fio 3

    @property
    def operations(self) -> float:
        return round(self.iops * self.runtime / 1000) if self.total_ios is None else self.total_ios

    @property
    def bytes_per_second(self) -> float:
        return self.bw * 1024 if self.bw_bytes is None else self.bw_bytes

    def microseconds(self, percentile: str | None = None) -> float:
        latency, scale = (self.clat_ns, 1000) if self.clat_ns else (self.clat, 1)
        return (latency.percentile.get(percentile, 0) if percentile else latency.mean) / scale


class _Job(BaseModel):
    jobname: str = ""
    groupid: int = 0
    job_start: int = 0
    options: dict[str, Any] = Field({}, alias="job options")
    error: int = 0
    total_err: Amount = 0  # those that continue_on_error passed over
    first_error: int = 0
    read: _Direction | None = None
    write: _Direction | None = None
    trim: _Direction | None = None
    mixed: _Direction | None = None  # instead of the others, or as their sum

    @property
    def directions(self) -> list[_Direction]:
        # Such a job reads only to verify, after its writes, so the two rates do not add up.
        read = None if self.options.get("rw") in ("write", "randwrite") else self.read
        apart = [each for each in (read, self.write, self.trim) if each and each.iops]
        return [self.mixed] if self.mixed and self.mixed.iops else apart


class _Report(BaseModel):
    options: dict[str, Any] = Field({}, alias="global options")
    jobs: list[_Job] = Field(validation_alias=AliasChoices("jobs", "client_stats"))


def parse(text: str) -> Parsed:
    try:
        documents, remarks = find_documents(text, "fio", "--output-format=json")
        reports = [read_as(_Report, document, "fio") for document in documents]
    except Unreadable as problem:
        return Parsed(problem=str(problem))
    starts = {job.job_start for report in reports for job in report.jobs[:1]} - {0}
    if len(starts) > 1:
        return Parsed(problem=f"the output holds {len(starts)} runs of fio, not one")
    report = reports[-1]  # with --status-interval, each covers all that came before it
    jobs = [
        job.model_copy(update={"options": report.options | job.options})
        for job in report.jobs
        if job.jobname != "All clients"
    ]
    metrics = _measure(jobs)
    for job in jobs:
        if job.error or job.total_err:
            failure = f"fio's job '{job.jobname[:40]}' failed with error"
            return parsed_from(
                metrics, excerpt(f"{failure} {job.error or job.first_error}{cause(remarks)}")
            )
    return parsed_from(metrics, None if metrics else f"fio completed no I/O{cause(remarks)}")


def _measure(jobs: list[_Job]) -> Metrics:
    directions = [each for job in jobs for each in job.directions]
    operations = sum(each.operations for each in directions)
    if not operations:
        return {}
    phases = _phases(jobs)
    lengths = [max(1, *(each.runtime for each in phase)) for phase in phases]
    shares = [
        (length / sum(lengths), each)
        for phase, length in zip(phases, lengths, strict=True)
        for each in phase
    ]
    metrics: Metrics = {
        "throughput": (sum(share * each.iops for share, each in shares), "IOPS"),
        "bandwidth": (sum(share * each.bytes_per_second for share, each in shares) / 1e6, "MB/s"),
        "operations": (operations, "operations"),
    }
    if all(each.microseconds() for each in directions):  # zero when fio was told not to time them
        mean = sum(each.operations / operations * each.microseconds() for each in directions)
        metrics["latency"] = (mean, "us")
    for name, key in _PERCENTILES.items():
        # Percentiles cannot be merged. The highest is a bound on that of all operations together.
        if all(values := [each.microseconds(key) for each in directions]):
            metrics[name] = (max(values), "us")
    return metrics


def _phases(jobs: list[_Job]) -> list[list[_Direction]]:
    """Rates add up only among jobs that ran together, and `stonewall` makes a group wait."""
    phases: list[list[_Direction]] = [[]]
    for before, job in zip(jobs[:1] + jobs, jobs, strict=False):
        waits = "new_group" not in job.options or "stonewall" in job.options
        if job.groupid > before.groupid and waits:
            phases.append([])
        phases[-1] += job.directions
    return [phase for phase in phases if phase]
