"""spectre-meltdown-checker's findings in an arm: a second opinion beside the kernel's own."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter, ValidationError

from twinbench.machines.protocols import Machine
from twinbench.machines.replies import run_command
from twinbench.model.records import Checker, CveFinding
from twinbench.text import printable

# Its search through the kernel image takes over ten minutes under emulation, and the disk holds
# only the default kernel anyway.
_COMMAND = "spectre-meltdown-checker --sysfs-only --batch json"
_SECONDS = 600


_Text = Annotated[str, AfterValidator(lambda text: printable(text[:500]))]


class _Entry(BaseModel):
    cve: _Text = Field(alias="CVE", max_length=40)
    name: _Text = Field(alias="NAME", max_length=200)
    vulnerable: bool | None = Field(alias="VULNERABLE")
    text: _Text = Field(alias="INFOS")


def run_checker(machine: Machine) -> Checker:
    """Its exit status is its verdict, so only its output tells whether it worked."""
    finished = run_command(machine.agent, _COMMAND, env={}, timeout=_SECONDS)
    try:
        last_line = finished.stdout.strip().rpartition("\n")[2]
        entries = TypeAdapter(list[_Entry]).validate_json(last_line)
    except ValidationError:
        entries = []
    if not entries:
        return Checker(problem=f"it gave no findings, and {finished.describe_failure()}")
    return Checker(findings=tuple(CveFinding(**dict(entry)) for entry in entries))
