"""Intel's and AMD's microcode files, and the archive in which Linux and Xen look for them."""

import stat
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from twinbench.host.processor import AMD, INTEL
from twinbench.model.platform import ANY_PLATFORM, Processor

HEAD = 48  # bytes: an Intel update's header, and enough to tell a file's vendor

_AMD_MAGIC = b"DMA\0"
_AMD_CPU = struct.Struct("<I8xH2x")  # a signature, and the id that its patches carry
_AMD_PATCH = struct.Struct("<4xI16xH38x")  # a patch's revision, and that id
_FIRST_ZEN = 8  # as an extended family
_FOLDER = "kernel/x86/microcode"


class Patch(NamedTuple):
    vendor: str
    revision: int
    targets: tuple[tuple[int, int], ...]  # signatures, each with its platforms
    data: bytes

    def fits(self, cpu: Processor) -> bool:
        return self.vendor == cpu.vendor and any(
            signature == cpu.signature and platforms & cpu.platform
            for signature, platforms in self.targets
        )


def find_vendor(head: bytes) -> str | None:
    if head.startswith(_AMD_MAGIC):
        return AMD
    return INTEL if head[:4] == head[20:24] == b"\1\0\0\0" else None  # header and loader versions


def read_patches(data: bytes) -> list[Patch]:
    """Raises ValueError, which says how the file is damaged."""
    try:
        return list(_read_amd(data) if find_vendor(data) == AMD else _read_intel(data))
    except struct.error:
        raise ValueError("it is cut short") from None


def _read_intel(data: bytes) -> Iterator[Patch]:
    start = 0
    while start < len(data):
        _, revision, _, signature, _, _, platforms, size, total = struct.unpack_from(
            "<9I", data, start
        )
        size, total = (size, total) if size else (2000, 2048)  # the oldest state no sizes
        if find_vendor(data[start : start + HEAD]) != INTEL or total < HEAD + size or total % 4:
            raise ValueError(f"no update starts at byte {start}")
        words = struct.unpack_from(f"<{total // 4}I", data, start)
        table = words[(HEAD + size) // 4 :]  # of further CPUs, after five words of its own
        if sum(words) % 2**32 or sum(table) % 2**32:
            raise ValueError(f"the checksum of revision {revision:#x} is wrong")
        targets = (signature, platforms), *zip(table[5::3], table[6::3], strict=False)
        yield Patch(INTEL, revision, targets, data[start : start + total])
        start += total


def _read_amd(data: bytes) -> Iterator[Patch]:
    start = 0
    cpus: list[tuple[int, int]] = []
    while start < len(data):
        start += len(_AMD_MAGIC) * data.startswith(_AMD_MAGIC, start)
        kind, size = struct.unpack_from("<II", data, start)
        if kind > 1:
            raise ValueError(f"no patch starts at byte {start}")
        [body] = struct.unpack_from(f"{size}s", data, start + 8)
        start += 8 + size
        if kind == 0:
            cpus = list(_AMD_CPU.iter_unpack(body))
            continue
        revision, wanted = _AMD_PATCH.unpack_from(body)
        signatures = [signature for signature, known_as in cpus if known_as == wanted]
        if (family := revision >> 24) >= _FIRST_ZEN:  # whose revisions spell out their CPU
            signatures = [family << 20 | (revision >> 4 & 0xF0000) | 0xF00 | (revision >> 8 & 0xFF)]
        yield Patch(AMD, revision, tuple((each, ANY_PLATFORM) for each in signatures), body)


def make_early_archive(patches: Sequence[Patch], cpu: Processor) -> bytes:
    """To stand before an initrd. Only the first file of a name is read, even if it is empty.

    So with no patches it hides Debian's, and all arms boot with the same words and the same loader.
    `dis_ucode_ldr` would switch all of Linux's off, and means nothing to Xen.
    """
    ordered = sorted(patches, key=lambda patch: patch.revision)  # Linux takes AMD's last that fits
    data = b"".join(patch.data for patch in ordered)
    if ordered and cpu.vendor == AMD:
        table = _AMD_CPU.pack(cpu.signature, _AMD_PATCH.unpack_from(data)[1]) + _AMD_CPU.pack(0, 0)
        sections = [(0, table), *((1, patch.data) for patch in ordered)]
        data = _AMD_MAGIC + b"".join(struct.pack("<II", kind, len(x)) + x for kind, x in sections)
    entries = [(name, stat.S_IFDIR | 0o755, b"") for name in ("kernel", "kernel/x86", _FOLDER)]
    for vendor in INTEL, AMD:
        own = data if vendor == cpu.vendor else b""
        entries.append((f"{_FOLDER}/{vendor}.bin", stat.S_IFREG | 0o644, own))
    return _write_cpio([*entries, ("TRAILER!!!", 0, b"")])


def _write_cpio(entries: Sequence[tuple[str, int, bytes]]) -> bytes:
    """Names are padded, since an Intel CPU reads an update in place, at a multiple of 16."""
    archive = b""
    for inode, (name, mode, data) in enumerate(entries, 1):
        size = len(name) + 1
        size += -(len(archive) + 110 + size) % 16 if data else 0
        fields = (inode, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, size, 0)
        header = "070701" + "".join(f"{field:08X}" for field in fields) + name.ljust(size, "\0")
        for part in header.encode(), data:
            archive += part + bytes(-(len(archive) + len(part)) % 4)
    return archive + bytes(-len(archive) % 512)
