import hashlib
import json
import random
import struct
import tarfile
import zlib
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.ova import assert_ova_is_accepted
from twinbench.build.machine_formats import FORMATS, export_disk
from twinbench.process import ProgramError, run_program

SIZE = 64 << 20
SECTOR, GRAIN = 512, 64 << 10
OVF = "{http://schemas.dmtf.org/ovf/envelope/1}"


@pytest.fixture
def raw(tmp_path):
    """Mostly holes. It starts like a qcow2 file, and its end does not compress."""
    noise = random.Random(0).randbytes
    parts = {0: b"QFI\xfb\0\0\0\3", (33 << 20) - 100: noise(200), SIZE - GRAIN: noise(GRAIN)}
    with (tmp_path / "disk.raw").open("wb") as file:
        for offset, content in parts.items():
            file.seek(offset)
            file.write(content)
    return tmp_path / "disk.raw"


@pytest.fixture
def export(raw, work, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    target = Path("-rack:1, new.tmp")
    target.touch()

    def to(kind):
        export_disk(raw, kind, target, work)
        return target.absolute()

    return to


def members(ova):
    with tarfile.open(ova, "r|") as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_holds_the_same_disk_and_leaves_out_its_holes(kind, export, raw, tmp_path):
    disk = exported = export(kind)
    if kind == "ova":
        kind, disk = "vmdk", tmp_path / "unpacked"
        disk.write_bytes(members(exported)["twinbench.vmdk"])
    assert "identical" in run_program(["qemu-img", "compare", "-f", "raw", "-F", kind, raw, disk])
    facts = json.loads(run_program(["qemu-img", "info", "--output=json", "-f", kind, disk]))
    assert facts["virtual-size"] == SIZE
    assert exported.stat().st_blocks * SECTOR < SIZE / 4


def test_a_vhdx_has_the_block_size_for_linux(export):
    facts = json.loads(run_program(["qemu-img", "info", "--output=json", export("vhdx")]))
    assert facts["cluster-size"] == 1 << 20


def test_an_ova_is_a_ustar_archive_in_the_prescribed_order(export):
    ova = export("ova")
    assert list(members(ova)) == ["twinbench.ovf", "twinbench.mf", "twinbench.vmdk"]
    header = ova.read_bytes()[:SECTOR]
    assert header.startswith(b"twinbench.ovf\0")  # and no extended header before it
    assert header[257:265] == b"ustar\x0000"


def test_the_manifest_has_the_digest_of_every_other_file(export):
    files = members(export("ova"))
    assert files.pop("twinbench.mf").decode().splitlines() == [
        f"SHA256({name})= {hashlib.sha256(content).hexdigest()}" for name, content in files.items()
    ]


def test_the_descriptor_gives_the_disks_true_sizes(export):
    files = members(export("ova"))
    envelope = ElementTree.fromstring(files["twinbench.ovf"])
    file, disk = envelope.find(f".//{OVF}File"), envelope.find(f".//{OVF}Disk")
    assert int(file.get(f"{OVF}size")) == len(files[file.get(f"{OVF}href")])
    assert int(disk.get(f"{OVF}capacity")) == SIZE


def test_the_vmdk_can_be_read_as_a_stream_up_to_its_end_marker(export, raw):
    """As ESXi reads an upload: grain after grain, without the tables that qemu-img goes by."""
    vmdk = members(export("ova"))["twinbench.vmdk"]
    assert struct.unpack_from("<4sI", vmdk) == (b"KDMV", 3)  # it refuses older versions
    position = struct.unpack_from("<Q", vmdk, 64)[0] * SECTOR
    disk = bytearray(SIZE)
    while vmdk[position : position + SECTOR] != bytes(SECTOR):
        assert position < len(vmdk), "it has no end marker"
        sector, length = struct.unpack_from("<QI", vmdk, position)
        grain = zlib.decompress(vmdk[position + 12 : position + 12 + length])
        disk[sector * SECTOR : sector * SECTOR + GRAIN] = grain
        position += -(-(12 + length) // SECTOR) * SECTOR
    assert hashlib.sha256(disk).digest() == hashlib.sha256(raw.read_bytes()).digest()


@pytest.mark.slow
def test_virt_v2v_accepts_the_ova_and_refuses_a_damaged_one(export):
    ova = export("ova")
    assert_ova_is_accepted(ova)
    ova.write_bytes(ova.read_bytes().replace(b"lsilogic", b"buslogic"))
    with pytest.raises(ProgramError, match="checksum"):
        assert_ova_is_accepted(ova)
