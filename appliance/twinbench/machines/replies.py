"""What the agent answers about commands, checked before anything relies on it."""

import base64
import zlib
from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from twinbench.agent.frames import OUTPUT_LIMIT
from twinbench.agent.output import MOST_RESCUED, RESCUED_BYTES
from twinbench.agent.stacks import MOST_TEXT
from twinbench.machines.agent_client import AgentClient
from twinbench.text import printable

# Beyond a command's own limit, for a slow link to carry its output.
REPLY_SECONDS = 90

Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Output = Annotated[str, Field(max_length=OUTPUT_LIMIT + (MOST_RESCUED + 2) * RESCUED_BYTES)]


class Counters(BaseModel):
    """A guest's totals since boot. CPU times are seconds, summed over its CPUs."""

    user: Amount
    system: Amount
    idle: Amount
    waiting: Amount  # for a disk
    steal: Amount
    context_switches: Amount
    page_faults: Amount
    occupied: list[Amount] = []  # for each CPU: at work, or waiting for a disk or for the host

    def since(self, before: "Counters") -> "Counters":
        totals = self.model_dump(exclude={"occupied"}).items()
        each_cpu = zip(self.occupied, before.occupied, strict=False)
        return Counters(
            **{name: max(now - getattr(before, name), 0) for name, now in totals},
            occupied=[max(now - then, 0) for now, then in each_cpu],
        )

    @property
    def busy(self) -> float:
        return self.user + self.system

    @property
    def total(self) -> float:
        return self.busy + self.idle + self.waiting + self.steal


class Finished(BaseModel):
    status: int
    timed_out: bool
    elapsed: Amount
    stdout: Output
    stderr: Output
    dropped: int  # bytes of output beyond the agent's cap
    before: Counters
    after: Counters

    @property
    def output(self) -> str:
        return printable(f"{self.stdout}{self.stderr}")

    @property
    def ending(self) -> str:
        return "hit its time limit" if self.timed_out else f"ended with status {self.status}"

    def describe_failure(self) -> str:
        last_lines = " | ".join(self.output.strip().splitlines()[-3:])[-400:]
        return f"{self.ending}: {last_lines}" if last_lines else self.ending


class Parameters(BaseModel):
    values: dict[str, str]
    loaded: list[str]
    log: str


class Count(BaseModel):
    count: Amount


class Counts(BaseModel):
    counts: Annotated[
        dict[Annotated[str, Field(pattern=r"^[a-z_]{1,40}$")], Amount], Field(max_length=16)
    ]


def _unpack(packed: str) -> str:
    try:
        text = zlib.decompressobj().decompress(base64.b64decode(packed), MOST_TEXT)
    except zlib.error as error:
        raise ValueError(error) from error
    return text.decode(errors="replace")


class Samples(BaseModel):
    stacks: Annotated[str, AfterValidator(_unpack)]  # folded
    period: Annotated[float, Field(gt=0, le=1)]


class KernelDescription(BaseModel):
    sysctls: dict[str, str]
    tunables: dict[str, str]
    config: str


class Load(BaseModel):
    share: Annotated[float, Field(ge=0, le=1)] | None  # None if it was over before a sample


class Missing(BaseModel):
    missing: list[str]


def run_command(
    agent: AgentClient,
    command: str,
    *,
    folder: str = ".",
    env: Mapping[str, str],
    timeout: float,
    keep: str | None = None,
) -> Finished:
    """What it leaves running ends with it, unless it is to be kept under a name."""
    request = {"command": command, "folder": folder, "env": dict(env), "timeout": timeout}
    return agent.call("run", Finished, timeout + REPLY_SECONDS, **request, keep=keep)
