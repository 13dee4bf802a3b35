"""Reading what another program printed, however a shell saved it."""

from typing import BinaryIO

from twinbench.decoding import decode
from twinbench.errors import InputError


def read_saved_output(file: BinaryIO, mebibytes: int, if_too_large: str) -> str:
    limit = mebibytes << 20
    with InputError.explaining(f"{file.name} cannot be read", "Give the tool's saved output."):
        content = file.read(limit + 1)
    if len(content) > limit:
        raise InputError(f"{file.name} is over {mebibytes} MiB.", if_too_large)
    return decode(content).replace("\r\n", "\n").replace("\r", "\n")
