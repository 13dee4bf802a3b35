"""JSON among other output, since fio writes text before its own and iperf3 after."""

import json
import re
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from twinbench.workloads.parsers.parsed import Unreadable, excerpt

# The bound keeps sums and products finite.
Amount = Annotated[float, Field(ge=0, le=1e30, strict=True)]
Model = TypeVar("Model", bound=BaseModel)

Members = list[tuple[str, Any]]  # an object as it was written, where a key may be repeated

_OBJECT = r'\{\s*(?:"|\Z)'
_ARRAY = r'\[(?:\s*[{\["]|[-+.,0-9eE\s]*\][ \t\r]*$)'  # but no "[INFO]" or "[1] started"


def find_documents(
    text: str,
    tool: str,
    option: str,
    build: Callable[[Members], dict[str, Any]] = dict,
    arrays: bool = False,
) -> tuple[list[Any], list[str]]:
    """The objects that start a line, and the lines around them. Raises Unreadable."""
    kinds = f"{_OBJECT}|{_ARRAY}" if arrays else _OBJECT
    openings = re.compile(rf"^[ \t\ufeff]*(?={kinds})", re.MULTILINE)
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=build)
    documents = []
    remarks: list[str] = []
    position = 0
    while opening := openings.search(text, position):
        remarks += _remarks(text[position : opening.start()])
        try:
            document, position = decoder.raw_decode(text, opening.end())
        except (ValueError, RecursionError):
            raise Unreadable(f"{tool}'s JSON is cut short or damaged{cause(remarks)}") from None
        documents.append(document)
    remarks += _remarks(text[position:])
    if not documents:
        raise Unreadable(f"{tool} printed no JSON{cause(remarks) or f'; run it with {option}'}")
    return documents, remarks


def cause(remarks: list[str]) -> str:
    """The first line that tells of an error, ready to follow a problem."""
    for line in remarks:
        if re.search(r"\b(error|failed|bad)\b", line, re.IGNORECASE):
            return f" ({excerpt(line)})"
    return ""


def read_as(model: type[Model], document: object, tool: str) -> Model:
    """Raises Unreadable."""
    try:
        return model.model_validate(document)
    except ValidationError as error:
        key = ".".join(map(str, error.errors()[0]["loc"])) or "result"
        raise Unreadable(f"{tool}'s JSON has no readable '{excerpt(key)}'") from None


def _remarks(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
