"""spectre-meltdown-checker's findings in an arm: a second opinion beside the kernel's own."""

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from twinbench.machines.protocols import Machine
from twinbench.machines.replies import run_command
from twinbench.model.records import Checker, CveFinding
from twinbench.text import printable

# Its search through the kernel image takes over ten minutes under emulation, and the disk holds
# only the default kernel anyway.
_COMMAND = "spectre-meltdown-checker --sysfs-only --batch json"
_SECONDS = 600


class _Entry(BaseModel):
    cve: str = Field(alias="CVE", max_length=40)
    name: str = Field(alias="NAME", max_length=200)
    vulnerable: bool | None = Field(alias="VULNERABLE")
    text: str = Field(alias="INFOS")


def run_checker(machine: Machine) -> Checker:
    """Its exit status is its verdict, so only its output tells whether it worked."""
    finished = run_command(machine.agent, _COMMAND, folder=".", env={}, timeout=_SECONDS)
    try:
        last_line = finished.stdout.strip().rpartition("\n")[2]
        entries = TypeAdapter(list[_Entry]).validate_json(last_line)
    except ValidationError:
        entries = []
    if not entries:
        return Checker(problem=f"it gave no findings, and {finished.describe_failure()}")
    return Checker(
        findings=tuple(
            CveFinding(
                cve=printable(entry.cve),
                name=printable(entry.name),
                vulnerable=entry.vulnerable,
                text=printable(entry.text[:500]),
            )
            for entry in entries
        )
    )
