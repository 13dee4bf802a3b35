"""Where things are on the appliance. provisioning/appliance lays them out."""

import contextlib
import hashlib
from collections.abc import Iterator
from pathlib import Path

from twinbench.errors import RefusedError
from twinbench.host.kernel_files import read_text
from twinbench.process import run_program

ROOT = Path("/")  # all below are relative to it
THIS_BOOT = "run/twinbench"
STICK = "stick"  # the FAT partition
ESP = "esp"
STATE = "data/state"
REPORTS = "data/reports"
POOL = "var/lib/libvirt/images/twinbench"
# Seen beneath the overlay, where libvirt's change of owner cannot copy an image into RAM.
BUILT_IN = Path("/run/twinbench/root/opt/twinbench")


def at(*parts: str) -> Path:
    return ROOT.joinpath(*parts)


def boot_disk() -> str | None:
    """Only the appliance's own start-up notes one."""
    return read_text(at(THIS_BOOT, "boot-disk"))


def is_appliance() -> bool:
    return boot_disk() is not None


def require_appliance() -> None:
    if not is_appliance():
        raise RefusedError(
            "This is not the appliance, and twinbench leaves any other host as it is.",
            "Build one with `twinbench build appliance`, and boot a test host from it.",
        )


def is_volatile() -> bool:
    """Whether its state is in RAM, as on read-only media."""
    return at(THIS_BOOT, "volatile").exists()


def machine_name() -> str:
    """Tells apart the hosts that one stick visits. Some boards share a UUID, hence the cards."""
    cards = (
        card
        for card in at("sys/class/net").glob("*")
        # A BMC's card is on USB, and may have a new address at each boot.
        if (card / "device/vendor").exists() and read_text(card / "addr_assign_type") == "0"
    )
    marks = [
        read_text(at("sys/class/dmi/id/product_uuid")),
        *sorted(read_text(card / "address") or "" for card in cards),
    ]
    return hashlib.sha256(repr(marks).encode()).hexdigest()[:6]


@contextlib.contextmanager
def writable(partition: str) -> Iterator[Path]:
    """FAT has no journal, so it is read-only at all other times."""
    run_program(["mount", "-o", "remount,rw", at(partition)])
    try:
        yield at(partition)
    finally:
        run_program(["mount", "-o", "remount,ro", at(partition)])


def scratch_in_use() -> str | None:
    return read_text(at(THIS_BOOT, "scratch"))
