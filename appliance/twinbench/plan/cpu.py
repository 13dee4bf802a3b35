"""An arm's `cpu` key. Its words end up in domain XML and QEMU options, so they are kept plain."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from twinbench.plan.model import Cpu
from twinbench.plan.schema import Mistake, OneOrMany, TomlTable
from twinbench.plan.units import quoted

_WORD = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
_EXAMPLE = 'Write it as "Skylake-Server,+pcid,-smap" or "-pcid,-invpcid".'


def _model(word: str) -> str:
    if not _WORD.fullmatch(word):
        raise Mistake(f"{quoted(word)} is not a CPU model", _EXAMPLE)
    return word


def _feature(word: str) -> str:
    if not _WORD.fullmatch(word):
        hint = "A feature's name has letters, digits and . _ - signs, such as pcid or spec-ctrl."
        raise Mistake(f"{quoted(word)} is not a CPU feature", hint)
    return word.lower()


_Features = Annotated[
    tuple[Annotated[str, AfterValidator(_feature)], ...], Field(max_length=128), OneOrMany
]


class CpuTable(TomlTable):
    model: Annotated[str, AfterValidator(_model)] | None = None
    add: _Features = ()
    mask: _Features = ()


def split_cpu(value: object) -> object:
    """Turn "Model,+feature,-feature" into the table that says the same."""
    if isinstance(value, dict):
        return value
    if not isinstance(value, str):
        raise Mistake(f"expected text or a table, found {quoted(value)}", _EXAMPLE)
    words = [word.strip() for word in value.split(",") if word.strip()]
    models = [word for word in words if word[0] not in "+-"]
    if len(models) > 1:
        raise Mistake(f"{quoted(models[1])} has no + or - before it", _EXAMPLE)
    return {
        "model": _model(models[0]) if models else None,
        "add": [_feature(word[1:]) for word in words if word[0] == "+"],
        "mask": [_feature(word[1:]) for word in words if word[0] == "-"],
    }


def merge_cpus(*cpus: Cpu | CpuTable) -> Cpu:
    """One CPU with all that these ask for. Raises Mistake where they contradict each other."""
    models = list(dict.fromkeys(cpu.model for cpu in cpus if cpu.model))
    if len(models) > 1:
        problem = f"the model cannot be both '{models[0]}' and '{models[1]}'"
        raise Mistake(problem, "Name the model in one factor only.")
    add = tuple(dict.fromkeys(feature for cpu in cpus for feature in cpu.add))
    mask = tuple(dict.fromkeys(feature for cpu in cpus for feature in cpu.mask))
    for feature in add:
        if feature in mask:
            raise Mistake(f"'{feature}' is both added and masked", "Keep one of the two.")
    return Cpu(model=models[0] if models else None, add=add, mask=mask)
