"""Making sure that a reboot comes back to the appliance, and not to the host's own system."""

import re
from pathlib import Path

from twinbench.files import write_durably
from twinbench.host.appliance import STATE, at, boot_disk, is_appliance, is_volatile, machine_name
from twinbench.process import run_program

NOT_THE_APPLIANCE = (
    "twinbench reboots no host but its own appliance.",
    "Boot a test host from the appliance (`make appliance`), or compare guests instead.",
)
_LABEL = "twinbench appliance"
_ENTRY = re.compile(rf"^Boot([0-9A-F]{{4}})\*? {_LABEL}\b", re.MULTILINE)


def is_uefi() -> bool:
    return at("sys/firmware/efi/efivars").is_dir()


def why_no_reboots() -> tuple[str, str] | None:
    """What keeps a run from rebooting this host, and the next step."""
    if not is_appliance():
        return NOT_THE_APPLIANCE
    if is_volatile():
        return "With its state in RAM, a reboot would lose the run.", "Boot from a writable stick."
    if not (is_uefi() or _voucher().exists()):
        return (
            "A BIOS may boot the host's own disks next.",
            "Put the stick first in its boot order, and say so: `twinbench appliance boots-first`.",
        )
    return None


def vouch_for_boot_order() -> None:
    """A BIOS can be neither asked nor told."""
    write_durably(_voucher(), "")


def _voucher() -> Path:
    return at(STATE, f"boots-first-{machine_name()}")


def claim_next_boots() -> None:
    """First in the order too, since a setting that fails to boot has used BootNext up."""
    if not is_uefi():
        return
    release_next_boots()
    place = ["--disk", str(boot_disk()), "--part", "2", "--loader", r"\EFI\BOOT\BOOTX64.EFI"]
    listing = run_program(["efibootmgr", "--create", "--label", _LABEL, *place])
    run_program(["efibootmgr", "--quiet", "--bootnext", _ENTRY.findall(listing)[0]])


def release_next_boots() -> None:
    """Which leaves the boot order as it was."""
    if is_uefi():
        for number in _ENTRY.findall(run_program(["efibootmgr"])):
            run_program(["efibootmgr", "--quiet", "--delete-bootnum", "--bootnum", number])
