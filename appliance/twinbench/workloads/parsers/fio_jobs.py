"""One entry of fio's `jobs`: a job, or with group_reporting a whole group."""

import re
from typing import Any

from pydantic import BaseModel, Field

from twinbench.workloads.parsers.documents import Amount
from twinbench.workloads.parsers.parsed import NUMBER, excerpt

_MILLISECONDS = {"us": 0.001, "ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}


class Latency(BaseModel):
    mean: Amount = 0
    percentile: dict[str, Amount] = {}
    samples: Amount = Field(default=1, validation_alias="N")

    def at(self, percentile: str | None) -> float:
        """The mean for None. Zero when fio was told not to time the operations."""
        return self.percentile.get(percentile, 0) if percentile else self.mean


class Direction(BaseModel):
    iops: Amount
    bw: Amount  # KiB/s
    bw_bytes: Amount | None = None
    runtime: Amount = 0  # ms
    total_ios: Amount | None = None
    clat_ns: Latency | None = None
    clat: Latency = Latency()  # in microseconds, before fio 3

    @property
    def operations(self) -> float:
        return round(self.iops * self.runtime / 1000) if self.total_ios is None else self.total_ios

    @property
    def bytes_per_second(self) -> float:
        return self.bw * 1024 if self.bw_bytes is None else self.bw_bytes

    def microseconds(self, percentile: str | None) -> float:
        return self.clat_ns.at(percentile) / 1000 if self.clat_ns else self.clat.at(percentile)


class _Sync(BaseModel):
    lat_ns: Latency = Latency()


class FioJob(BaseModel):
    jobname: str = ""
    hostname: str = ""  # with --client
    groupid: int = 0
    job_start: Amount = 0  # ms on the host's clock, after any ramp; older versions lack it
    job_runtime: Amount = 0  # ms, summed over a group
    elapsed: Amount = 0  # since fio began to start jobs, rounded up to seconds
    # A group shows those of its last job. Older versions omit the ones written without a value.
    options: dict[str, Any] = Field({}, alias="job options")
    shared: dict[str, Any] = {}  # the global options
    error: int = 0
    total_err: Amount = 0  # those that continue_on_error passed over
    first_error: int = 0
    read: Direction | None = None
    write: Direction | None = None
    trim: Direction | None = None
    mixed: Direction | None = None  # instead of the others, or as their sum
    sync: _Sync = _Sync()

    @property
    def title(self) -> str:
        return f"fio's job '{excerpt(self.jobname[:40])}'"

    def option(self, name: str, default: str = "") -> str:
        return str(self.options.get(name, self.shared.get(name, default)))

    def has(self, name: str) -> bool:
        return self.option(name, "0") != "0"

    def milliseconds(self, name: str) -> float | None:
        """An option that is a time. None for a range, from which fio draws at random."""
        match = re.fullmatch(
            rf"{NUMBER}(?:(us|ms|s)(?:ec)?|([mhd]))?", self.option(name, "0").lower()
        )
        return float(match[1]) * _MILLISECONDS[match[2] or match[3] or "s"] if match else None

    @property
    def directions(self) -> list[Direction]:
        """The job's own work, without the reads that verify its writes."""
        read = None if self._verifies and self._only_writes else self.read
        apart = [each for each in (read, self.write, self.trim) if each and each.iops]
        return apart or ([self.mixed] if self.mixed and self.mixed.iops else [])

    @property
    def length(self) -> float:
        """In milliseconds."""
        return max([1, *(each.runtime for each in self.directions)])

    @property
    def hides_verification(self) -> bool:
        """Whether fio has counted reads that verify together with the job's own work."""
        if not self._verifies:
            return False
        if not self.read or not self.write:
            return True
        if self._only_writes:
            # Any more reads are another job's in its group, unless they verify a ramp's writes.
            return self.read.operations > self.write.operations and not self.has("ramp_time")
        # Verifying afterwards adds to the reads' time alone. A time limit leaves no room for it.
        return self.has("verify_backlog") or self.read.runtime > self.write.runtime + 1

    @property
    def _pattern(self) -> str:
        return self.option("rw", "read").partition(":")[0]

    @property
    def _only_writes(self) -> bool:
        return "write" in self._pattern and self._pattern != "readwrite"

    @property
    def _verifies(self) -> bool:
        """Whether it reads its own writes back."""
        wrote = self.write.iops if self.write else self._pattern not in ("read", "randread")
        asked = self.has("verify") or bool(self.option("verify_pattern"))
        return bool(wrote) and asked and self.option("do_verify") != "0"
