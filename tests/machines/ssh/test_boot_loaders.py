"""Booting once, and leaving the boot configuration as it was. tests/ssh_machines boots it."""

import shutil
import subprocess

import pytest

from tests.support.made_up_machine import LOADER, RELEASE, SOURCES_CUSTOM
from twinbench.remote import once, systemd_boot
from twinbench.remote.system import Refusal

WORDS = ["root=UUID=1", '"acpi_osi=Windows 2015"', "a=$(reboot);'b", r"label=a\\x20b"]


def offer(own=(), microcode=None):
    once.offer(once.find_loader().find_usual(), "f00d", WORDS, list(own), microcode)


def as_red_hat(machine):
    shutil.rmtree(machine.root / "boot/grub")
    (machine.root / f"boot/initrd.img-{RELEASE}").rename(
        machine.root / f"boot/initramfs-{RELEASE}.img"
    )
    machine.write({"boot/grub2/grub.cfg": SOURCES_CUSTOM, "sys/firmware/efi/x": ""})
    machine.mount("btrfs", boot="xfs")


@pytest.mark.parametrize("custom", [None, "", "menuentry x {}", "# theirs\r\n\n", b"\xff\n"])
def test_grubs_files_end_byte_for_byte_as_they_were(machine, custom):
    if custom is not None:
        machine.write({"boot/grub/custom.cfg": custom})
    before = machine.files("boot")
    offer()
    offer()
    assert (machine.root / "boot/grub/custom.cfg").read_bytes().count(b"# twinbench") == 1
    assert once.find_loader().withdraw()  # no GRUB has cleared its flag
    assert machine.files("boot") == before


def test_what_the_owner_adds_to_custom_cfg_meanwhile_stays(machine):
    offer()
    with (machine.root / "boot/grub/custom.cfg").open("a") as custom:
        custom.write("menuentry theirs {}\n")
    once.find_loader().withdraw()
    assert (machine.root / "boot/grub/custom.cfg").read_text() == "menuentry theirs {}\n"


@pytest.mark.parametrize(
    ("on_esp", "custom"),
    [("configfile $prefix/grub.cfg", "grub2"), (SOURCES_CUSTOM, "efi/EFI/redhat")],
)
def test_red_hats_grub_is_given_paths_inside_its_boot_partition(machine, on_esp, custom):
    as_red_hat(machine)
    machine.write({"boot/efi/EFI/redhat/grub.cfg": on_esp})
    offer()
    assert '"/twinbench/f00d.cfg"' in (machine.root / "boot" / custom / "custom.cfg").read_text()
    script = (machine.root / "boot/twinbench/f00d.cfg").read_text()
    assert f'initrd "($twinbench_disk)/initramfs-{RELEASE}.img"; then boot' in script


def test_words_reach_grub_as_words_and_microcode_comes_before_the_initrd(machine):
    machine.write({"var/lib/early": "microcode"})
    offer(microcode=machine.root / "var/lib/early")
    script = machine.root / "boot/twinbench/f00d.cfg"
    words = r"""'acpi_osi=Windows 2015' 'a=$(reboot);'\''b' 'label=a\x20b'; then"""
    assert words in script.read_text()
    assert '/boot/twinbench/early" "($twinbench_disk)/boot/initrd.img' in script.read_text()
    for file in (script, machine.root / "boot/grub/custom.cfg"):
        subprocess.run(["grub-script-check", file], check=True)
    listed = subprocess.check_output(["grub-editenv", script.with_name("env"), "list"])
    assert listed == b"twinbench_once=1\n"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda x: x.mount("btrfs"), "on btrfs, where GRUB cannot write"),
        (lambda x: x.mount("ext4", boot="zfs"), "on zfs, where GRUB cannot write"),
        (lambda x: x.write({"sys/dev/block/8:2/slaves/sda3/x": ""}), "on LVM, RAID"),
        (lambda x: x.write({"proc/cmdline": "root=/dev/xvda1"}), "not booted straight by GRUB"),
        (lambda x: x.write({"boot/grub/grub.cfg": "menuentry x {}"}), "does not read custom.cfg"),
        (lambda x: x.write({"boot/grub/grubenv": "#\nnext_entry=2\n#"}), "another entry once"),
        (lambda x: x.write({"proc/sys/kernel/osrelease": "5.4"}), "no longer has the kernel"),
    ],
)
def test_where_booting_once_is_not_safe_it_is_refused(machine, change, said):
    change(machine)
    assert said in machine.survey("ssh://rack1").why_no_reboots[0]


def test_a_full_boot_is_told_and_left_alone(machine, monkeypatch):
    machine.write({"var/lib/k": bytes(3 << 20), "var/lib/i": ""})
    monkeypatch.setattr(once, "free_space", lambda _: 2 << 20)
    before = machine.files("boot")
    with pytest.raises(Refusal, match=r"has a full .*boot: an arm needs 4 MiB there, and 2 are"):
        offer([machine.root / "var/lib/k", machine.root / "var/lib/i"])
    assert machine.files("boot") == before


@pytest.mark.parametrize("default", [None, "other.conf"])
def test_systemd_boot_keeps_its_default_whatever_our_entry_is_called(machine, monkeypatch, default):
    def bootctl(_, verb, value, hint):
        name = {"set-default": "LoaderEntryDefault", "set-oneshot": "LoaderEntryOneShot"}[verb]
        machine.set_variable(name, value) if value else (
            machine.root / LOADER.format(name)
        ).unlink()

    monkeypatch.setattr(systemd_boot, "run", bootctl)
    machine.set_variable("LoaderInfo", "systemd-boot 257")
    machine.set_variable("LoaderEntrySelected", "theirs.conf")
    if default:
        machine.set_variable("LoaderEntryDefault", default)
    machine.write({"efi/loader/entries/Theirs+2-1.conf": "linux /a/k\ninitrd /a/u\ninitrd /a/i\n"})
    before = machine.files("efi", "sys/firmware")
    offer()

    assert systemd_boot.read_variable("LoaderEntryDefault") == (default or "theirs.conf")
    assert systemd_boot.read_variable("LoaderEntryOneShot") == "twinbench-once.conf"
    entry = (machine.root / "efi/loader/entries/twinbench-once.conf").read_text()
    assert "linux /a/k\n" in entry and entry.endswith("initrd /a/u\ninitrd /a/i\n")
    assert once.find_loader().withdraw()
    assert machine.files("efi", "sys/firmware") == before
