"""The `twinbench` key of user-data: what the appliance does with nobody at the console."""

import json
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError

from twinbench.errors import InputError
from twinbench.host.appliance import THIS_BOOT, at
from twinbench.host.kernel_files import read_text
from twinbench.machines.metal.boot_menu import Hypervisor
from twinbench.plan.model import Frozen, Scale
from twinbench.plan.units import MAX_ROUNDS
from twinbench.text import suggest


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


class Job(Frozen):
    plan: str
    rounds: Annotated[int, Field(ge=1, le=MAX_ROUNDS)] | None = None
    scale: Annotated[Scale, BeforeValidator(_lower)] | None = None
    budget: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    driver: str | None = None
    link: str | None = None
    tag: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None


def _as_jobs(value: Any) -> Any:
    listed = value if isinstance(value, list) else [value]
    return [{"plan": each} if isinstance(each, str) else each for each in listed]


class Instructions(Frozen):
    run: Annotated[tuple[Job, ...], BeforeValidator(_as_jobs)] = ()
    power_off: bool = False
    hypervisor: Annotated[Hypervisor, BeforeValidator(_lower)] | None = None
    erase_for_scratch: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    boots_first: bool = False


def read_instructions() -> Instructions:
    """A mistake voids them all: half of what was asked would pass for the whole."""
    try:
        return Instructions.model_validate(
            json.loads(read_text(at(THIS_BOOT, "orders.json")) or "{}")
        )
    except ValidationError as error:
        first = error.errors()[0]
        where, hint = first["loc"], "Nothing runs unattended until it is corrected."
        problem = first["msg"].lower()
        if first["type"] == "extra_forbidden":
            known = (Job if len(where) > 1 else Instructions).model_fields
            problem, hint = "there is no such key", f"{suggest(str(where[-1]), known)} {hint}"
        key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in where)
        raise InputError(f"user-data: twinbench.{key}: {problem}.", hint) from error
