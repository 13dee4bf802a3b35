"""What an arm's `microcode` comes to, read back by GNU cpio."""

import subprocess

import pytest

from tests.support.microcode import (
    CASCADE_LAKE,
    EPYC,
    MILAN,
    ROME,
    XEON,
    amd_container,
    intel_update,
)
from twinbench.build.microcode import check_loadable, find_microcode
from twinbench.errors import InputError
from twinbench.host import appliance
from twinbench.process import run_program

INTEL, AMD = (f"kernel/x86/microcode/{name}.bin" for name in ("GenuineIntel", "AuthenticAMD"))
UPDATE = intel_update(CASCADE_LAKE, 0x5003901)
DEBIANS = "usr/lib/firmware/intel-ucode/06-55-07"


@pytest.fixture
def put(tmp_path, monkeypatch):
    def put(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)

    monkeypatch.setattr(appliance, "ROOT", tmp_path)
    put("proc/cpuinfo", XEON)
    return put


def unpack(microcode, folder):
    (folder := folder / "unpacked").mkdir()
    command = ["cpio", "--extract", "--quiet"]
    done = subprocess.run(command, input=microcode.archive, cwd=folder, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*.bin")}


def test_firmware_hides_debians_files_behind_empty_ones(put, tmp_path):
    put(DEBIANS, UPDATE)
    assert unpack(find_microcode("firmware", tmp_path), tmp_path) == {INTEL: b"", AMD: b""}


def test_a_bundle_gives_this_cpus_updates_aligned_for_loading_in_place(put, tmp_path):
    shared = intel_update(0x50656, 0x5003A00, also=[0x50655, CASCADE_LAKE])
    other_platform = intel_update(CASCADE_LAKE, 0x5004000, platforms=0x40)
    put("bundle", shared + intel_update(0x606A6, 0xD000404) + other_platform + UPDATE)
    put("sys/devices/system/cpu/cpu0/microcode/processor_flags", "0x80")
    found = find_microcode("bundle", tmp_path)

    assert found.revisions == (0x5003901, 0x5003A00)
    assert unpack(found, tmp_path) == {INTEL: UPDATE + shared, AMD: b""}
    assert found.archive.index(UPDATE) % 16 == len(found.archive) % 4 == 0


def test_amd_containers_become_one_whose_last_patch_is_the_newest(put, tmp_path):
    put("proc/cpuinfo", EPYC)
    put("amd/a.bin", new := amd_container({ROME: 0x830107C}))
    put("amd/b.bin", amd_container({MILAN: 0xA0011D5}) + (old := amd_container({ROME: 0x8301055})))
    put("amd/b.bin.asc", "-----BEGIN PGP SIGNATURE-----")
    assert unpack(find_microcode("amd", tmp_path), tmp_path) == {INTEL: b"", AMD: old + new[-72:]}


def test_a_file_a_release_a_package_and_debians_come_to_the_same(put, tmp_path):
    for name in "06-55-07", DEBIANS, "release/intel-ucode/06-55-07", f"package/{DEBIANS}.initramfs":
        put(name, UPDATE)
    put("release/releasenote.md", "# Notes")
    put("newer", intel_update(CASCADE_LAKE, 0x5004000))
    (tmp_path / "package/link").symlink_to(tmp_path / "newer")
    control = "Package: ucode\nVersion: 1\nArchitecture: all\nMaintainer: x\nDescription: x\n"
    put("package/DEBIAN/control", control)
    (tmp_path / "debs").mkdir()
    run_program(["dpkg-deb", "--build", tmp_path / "package", tmp_path / "debs/ucode.deb"])

    names = "06-55-07", "release", "debs/ucode.deb", "debs", "debian"
    [found] = {find_microcode(name, tmp_path) for name in names}
    assert found.revisions == (0x5003901,)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (UPDATE[:-4], "cut short"),
        (UPDATE[:-1] + b"\xff", "checksum of revision 0x5003901"),
        (UPDATE + bytes(64), "no update starts at byte 1024"),
        (amd_container({ROME: 0x830107C})[:-1], "cut short"),
        (amd_container({ROME: 0x830107C}) + b"<html></html>", "no patch starts"),
        (b"!<arch>\ndebian-binary", "cannot be unpacked"),
        (b"PK\3\4", "holds no microcode"),
        (b"", "holds no microcode"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused(put, tmp_path, content, said):
    put("own", content)
    with pytest.raises(InputError, match=said):
        find_microcode("own", tmp_path)


def test_a_misspelt_word_is_pointed_to_the_right_one(put, tmp_path):
    with pytest.raises(InputError, match="cannot be read") as raised:
        find_microcode("Debian", tmp_path)
    assert "nearest valid choice is 'debian'" in raised.value.hint


def test_a_file_may_be_older_than_debians_but_not_than_the_firmwares(put, tmp_path):
    put(DEBIANS, UPDATE)
    put("old", intel_update(CASCADE_LAKE, 0x5003000))
    old, debians = (find_microcode(name, tmp_path) for name in ("old", "debian"))
    put("proc/cpuinfo", XEON + "microcode\t: 0x5003901\n")
    assert (check_loadable("old", old), check_loadable("debian", debians)) == (None, None)

    put("proc/cpuinfo", XEON + "microcode\t: 0x5003a00\n")
    with pytest.raises(InputError, match="0x5003000, older than the firmware's 0x5003a00"):
        check_loadable("old", old)
    assert "leaves the revision as it is" in check_loadable("debian", debians)
