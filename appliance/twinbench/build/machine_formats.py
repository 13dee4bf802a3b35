"""A raw disk in the formats that other hypervisors import."""

import string
import tarfile
from pathlib import Path

from twinbench.build.cache import digest_file
from twinbench.process import run_program

FORMATS = ("ova", "vhdx", "raw", "qcow2")

_OPTIONS = {
    # The format has no name for pvscsi, and VMware's own converter says lsilogic for it too.
    "vmdk": ["-o", "subformat=streamOptimized,adapter_type=lsilogic"],
    # Microsoft advises this block size for Linux, whose file systems spread out their metadata.
    "vhdx": ["-o", "subformat=dynamic,block_size=1M"],
    "raw": [],
    "qcow2": [],  # not compressed, or the host would unpack what a trial reads
}
_TEMPLATE = Path(__file__).with_name("machine.ovf")
_END_OF_STREAM = bytes(512)


def export_disk(raw: Path, kind: str, target: Path, work: Path) -> None:
    """Overwrites `target` in place. `work` is an empty folder."""
    if kind == "ova":
        _write_ova(raw, target, work)
    else:
        _convert(raw, kind, target)


def _convert(raw: Path, kind: str, target: Path) -> None:
    # In a relative path, qemu-img takes what precedes a colon for a protocol.
    files = [raw.absolute(), target.absolute()]
    run_program(["qemu-img", "convert", "-f", "raw", "-O", kind, *_OPTIONS[kind], *files])


def _write_ova(raw: Path, target: Path, work: Path) -> None:
    descriptor, manifest, disk = (work / f"twinbench.{end}" for end in ("ovf", "mf", "vmdk"))
    _convert(raw, "vmdk", disk)
    with disk.open("ab") as file:
        file.write(_END_OF_STREAM)  # qemu-img leaves one only if the last grain compresses
    descriptor.write_text(
        string.Template(_TEMPLATE.read_text()).substitute(
            disk=disk.name, size=disk.stat().st_size, capacity=raw.stat().st_size
        )
    )
    manifest.write_text(
        "".join(f"SHA256({path.name})= {digest_file(path)}\n" for path in (descriptor, disk))
    )
    # Importers read it as a stream, so OVF prescribes both the order and the kind of tar.
    with tarfile.open(target, "w", format=tarfile.USTAR_FORMAT) as archive:
        for path in (descriptor, manifest, disk):
            member, status = tarfile.TarInfo(path.name), path.stat()
            member.size, member.mtime = status.st_size, int(status.st_mtime)
            with path.open("rb") as content:
                archive.addfile(member, content)
