import shutil

import pytest
from click.testing import CliRunner

from twinbench.appliance.scratch import erase_as_ordered, mount_known_scratch
from twinbench.cli.appliance import appliance
from twinbench.errors import InputError
from twinbench.host.appliance import THIS_BOOT, at, scratch_in_use
from twinbench.machines.metal import boot_menu
from twinbench.machines.metal.firmware import why_no_reboots


def run(*words, typed=None):
    return CliRunner().invoke(appliance, words, input=typed)


@pytest.mark.parametrize("words", ["reboot", "power-off", "scratch sdb --erase", "connect", "next"])
def test_any_other_host_is_left_alone(made_up, words):
    at(THIS_BOOT, "boot-disk").unlink()
    assert "This is not the appliance" in run(*words.split()).exception.message
    assert made_up.ran == []


@pytest.mark.parametrize(
    ("disk", "typed"), [("S123", "y\n"), ("/dev/sda", "/dev/sda\n"), ("nvme0n1p1", ""), ("", "")]
)
def test_only_a_whole_other_disk_is_erased_and_only_once_its_path_is_typed(made_up, disk, typed):
    assert run("scratch", disk, typed=typed).exception.hint
    assert {command[0] for command in made_up.ran} == {"lsblk"}


def test_a_scratch_disk_is_known_again_by_the_uuid_that_it_was_given(made_up):
    assert "holds vfat CIDATA" in run("scratch", "S123", typed="/dev/nvme0n1\n").output
    [made] = [command for command in made_up.ran if command[0] == "mke2fs"]

    for uuid, found in (("another", None), (made[made.index("-U") + 1], "/dev/nvme0n1")):
        made_up.disks[1] = {"path": "/dev/nvme0n1", "size": 9e9, "fstype": "ext4", "uuid": uuid}
        made_up.boot()
        mount_known_scratch()
        assert scratch_in_use() == found


def test_user_data_erases_only_a_disk_that_it_names_uniquely_and_only_once(made_up):
    with pytest.raises(InputError, match="another disk on another host"):
        erase_as_ordered("/dev/nvme0n1")
    assert not made_up.has_run("wipefs")
    erase_as_ordered("S123")
    assert made_up.has_run("wipefs", "/dev/nvme0n1")

    made_up.boot()
    with pytest.raises(InputError, match="erased once already"):
        erase_as_ordered("S123")
    assert not made_up.has_run("wipefs")


def test_a_bios_host_is_rebooted_by_plans_only_once_the_operator_vouches_for_it(made_up):
    shutil.rmtree(at("sys/firmware"))
    assert "boots-first" in why_no_reboots()[1]
    run("boots-first")
    assert why_no_reboots() is None


def test_a_switch_of_hypervisor_claims_the_firmwares_next_boot(made_up):
    assert run("reboot", "Xen").exit_code == 0
    assert made_up.has_run("efibootmgr", "--bootnext", "0007")
    assert not made_up.has_run("0001")
    made_up.boot()
    assert "multiboot2 /xen.gz" in made_up.entry


def test_words_reach_grub_as_words_and_never_as_script():
    entry = boot_menu.BootEntry("kvm", """a=$b;reboot x="y z" it's""", token="t")
    words = r"'twinbench.boot=t' 'a=$b;reboot' 'x=y z' 'it'\''s'"
    assert f"linux /vmlinuz $kvm_words {words}\n" in boot_menu.write_entry(entry)
