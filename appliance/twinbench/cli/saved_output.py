"""Reading what another program printed, however a shell saved it."""

from typing import BinaryIO

from twinbench.decoding import decode
from twinbench.errors import InputError


def read_saved_output(file: BinaryIO, mebibytes: int, if_too_large: str) -> str:
    limit = mebibytes << 20
    try:
        content = file.read(limit + 1)
    except OSError as error:
        raise InputError(
            f"{file.name} cannot be read: {error.strerror}.", "Give the tool's saved output."
        ) from error
    if len(content) > limit:
        raise InputError(f"{file.name} is over {mebibytes} MiB.", if_too_large)
    return decode(content).replace("\r\n", "\n").replace("\r", "\n")
