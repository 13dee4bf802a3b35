"""The one place where a file that a person saved becomes text."""

import json
import logging
from typing import BinaryIO

from twinbench.errors import InputError

logging.getLogger("bs4.dammit").disabled = True  # it reports an empty file as a failure


def decode(content: bytes) -> str:
    """UTF-8, -16 or -32, or else Windows-1252, which Excel's plain "CSV" is.

    The order is fixed: a library that guesses by statistics misreads some valid UTF-8.
    """
    from bs4 import UnicodeDammit  # here, since it would add half to the time of --help

    encodings = [json.detect_encoding(content), "cp1252", "latin-1"]
    return UnicodeDammit(content, user_encodings=encodings).unicode_markup or ""


def read_saved_output(file: BinaryIO, mebibytes: int, if_too_large: str) -> str:
    """What another program printed, however a shell saved it."""
    name, limit = getattr(file, "name", "<stdin>"), mebibytes << 20
    with InputError.explaining(f"{name} cannot be read", "Give the tool's saved output."):
        content = file.read(limit + 1)
    if len(content) > limit:
        raise InputError(f"{name} is over {mebibytes} MiB.", if_too_large)
    return decode(content).replace("\r\n", "\n").replace("\r", "\n")
