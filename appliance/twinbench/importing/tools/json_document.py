"""A tool's JSON, parsed within bounds and checked against that tool's layout."""

import json
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, ValidationError

from twinbench.errors import InputError
from twinbench.importing.measurements import fit_name, refuse_over
from twinbench.plan.schema import join_key

MAX_PARTS = 1_000_000  # parsed, each takes far more memory than its text
MAX_OBJECTS = 150_000

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)
Many = Annotated[list[T], Field(fail_fast=True)]
Some = Annotated[list[T], Field(min_length=1, fail_fast=True)]


def load_json(text: str, name: str) -> object:
    refuse_over(name, sum(map(text.count, ",:[{")), MAX_PARTS, "keys and values in one file")
    refuse_over(name, text.count("{"), MAX_OBJECTS, "objects in one file")
    hint = "Give the file as the tool wrote it. If the tool was cut short, run it again."
    try:
        return json.loads(text, strict=False)  # older Google Benchmarks leave tabs unescaped
    except json.JSONDecodeError as error:
        problem = f"line {error.lineno}: the JSON is broken: {error.msg.removesuffix(' at')}"
    except RecursionError:
        problem = "the JSON is nested too deeply"
    except ValueError:
        problem = "a number has too many digits"
    raise InputError(f"{name}: {problem}.", hint)


def validate(model: type[Model], document: object, name: str, tool: str, option: str) -> Model:
    try:
        return model.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        problem = fit_name(": ".join(filter(None, (join_key(*first["loc"]), first["msg"]))))
        hint = f"Save it with {tool}'s option `{option}`."
        raise InputError(f"{name} is not {tool}'s JSON: {problem}.", hint) from None
