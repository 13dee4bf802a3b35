"""Microcode files in their makers' formats, with contents that no CPU would take."""

import struct

CASCADE_LAKE, ROME, MILAN = 0x50657, 0x830F10, 0xA00F11
XEON = "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 85\nstepping\t: 7\n"
EPYC = "vendor_id\t: AuthenticAMD\ncpu family\t: 23\nmodel\t\t: 49\nstepping\t: 0\n"


def _summing_to_zero(words, checksum_at):
    words[checksum_at] = -sum(words) % 2**32
    return words


def intel_update(signature, revision, platforms=0xBF, also=()):
    """`also` has the further signatures of an extended table."""
    extra = 20 + 12 * len(also) if also else 0
    header = [1, revision, 0x01012025, signature, 0, 1, platforms, 976, 1024 + extra, 0, 0, 0]
    words = _summing_to_zero(header + [revision] * 244, 4)
    if also:
        rows = [
            x for each in also for x in (each, platforms, (words[4] + signature - each) % 2**32)
        ]
        words += _summing_to_zero([len(also), 0, 0, 0, 0, *rows], 1)
    return struct.pack(f"<{len(words)}I", *words)


def amd_container(revisions):
    """With one patch for each signature."""
    ids = {cpu: cpu >> 8 & 0xFF00 | cpu & 0xFF for cpu in revisions}
    table = b"".join(struct.pack("<IIIHH", cpu, 0, 0, ids[cpu], 0) for cpu in ids) + bytes(16)
    patches = (
        struct.pack("<IIII16xH38x", 1, 64, 0x01012025, revision, ids[cpu])
        for cpu, revision in revisions.items()
    )
    return struct.pack("<III", 0x414D44, 0, len(table)) + table + b"".join(patches)
