"""What is inside an x86 kernel image. The offsets are those of Linux's boot protocol."""

import gzip
import lzma
import struct
import zlib
from pathlib import Path

from twinbench.errors import InputError
from twinbench.process import ProgramError, run_program

_HEADER_END = 0x250
_PVH_ENTRY_NOTE = b"\x12\x00\x00\x00Xen\x00"  # XEN_ELFNOTE_PHYS32_ENTRY and its owner


def read_release(image: bytes) -> str | None:
    """What `uname -r` will say; None if this is no bzImage."""
    if len(image) < _HEADER_END or image[0x202:0x206] != b"HdrS":
        return None
    start = struct.unpack_from("<H", image, 0x20E)[0] + 0x200
    return image[start : start + 128].split(b" ")[0].decode("ascii", errors="replace")


def unpack(image: bytes, work: Path) -> bytes | None:
    """The ELF kernel, if it has an entry point that boots without the decompressor."""
    offset, length = struct.unpack_from("<II", image, 0x248)
    start = ((image[0x1F1] or 4) + 1) * 512 + offset
    try:
        elf = _decompress(image[start : start + length], work)
    except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, ProgramError) as error:
        if isinstance(error, ProgramError) and error.hint:  # the program is not installed
            raise
        raise InputError(
            f"The image of kernel {read_release(image)} is damaged: {error}",
            "Build or download it again.",
        ) from error
    return elf if elf and _PVH_ENTRY_NOTE in elf else None


def _decompress(payload: bytes, work: Path) -> bytes | None:
    if payload.startswith(b"\x1f\x8b"):
        return gzip.decompress(payload)
    payload = payload[:-4]  # every other format has the unpacked size appended
    if payload.startswith(b"\xfd7zXZ"):
        return lzma.decompress(payload)
    for magic, program, suffix in (
        (b"\x28\xb5\x2f\xfd", "zstd", "zst"),
        (b"\x02\x21", "lz4", "lz4"),
    ):
        if payload.startswith(magic):
            (work / f"packed.{suffix}").write_bytes(payload)
            output = ["-o", "elf"] if program == "zstd" else ["elf"]
            run_program([program, "-dqf", f"packed.{suffix}", *output], cwd=work)
            return (work / "elf").read_bytes()
    return None
