"""All that planning knows of a host, as a file that can be taken elsewhere."""

import json
from pathlib import Path

from pydantic import ValidationError

from twinbench import __version__
from twinbench.decoding import decode, read_saved_output
from twinbench.errors import InputError
from twinbench.files import is_stream, read_start, replacing
from twinbench.model.host import Survey
from twinbench.plan.schema import join_key
from twinbench.text import printable

FORMAT = 1
_MOST_MEBIBYTES = 4
_HINT = "Make one on that host with `twinbench doctor --save FILE`."


def write_host(survey: Survey, path: Path) -> None:
    """Of the files that are there already, it replaces only one of its own kind."""
    host = survey.model_dump(mode="json")
    host["cores"] = [core._asdict() for core in survey.cores]
    document = {"host_format": FORMAT, "twinbench": __version__, "host": host}
    try:
        start = b"" if is_stream(path) or not path.exists() else read_start(path, 100)
        if start and '"host_format"' not in decode(start):
            raise InputError(
                f"{path} exists, and does not describe a host.", "Choose another name."
            )
        with replacing(path) as new:
            new.write_text(json.dumps(document, indent=1) + "\n")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.", "Name another.") from None


def read_host(path: Path) -> Survey:
    try:
        with path.open("rb") as file:
            text = read_saved_output(file, _MOST_MEBIBYTES, _HINT)
        document = json.loads(text)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.", _HINT) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} does not describe a host: {error}.", _HINT) from None
    if not isinstance(document, dict) or not {"host_format", "host"} <= document.keys():
        raise InputError(f"{path} does not describe a host.", _HINT)
    if document["host_format"] != FORMAT:
        raise InputError(f"{path} was saved by a newer twinbench.", "Upgrade this one.")
    try:
        return Survey.model_validate(_as_text(document["host"]))
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{path}: {join_key('host', *first['loc'])}: {first['msg']}."
        raise InputError(problem, f"Correct it. Or: {_HINT}") from None


def _as_text(value: object) -> object:
    """Someone else's file must not steer the terminal."""
    if isinstance(value, dict):
        return {_as_text(key): _as_text(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_as_text(each) for each in value]
    return printable(value) if isinstance(value, str) else value
