"""Choosing the next boot. GRUB forgets the choice as it boots it, and so falls back by itself."""

import shutil
from pathlib import Path
from typing import Literal, NamedTuple

from twinbench.errors import RefusedError
from twinbench.host.appliance import ESP, STATE, THIS_BOOT, at, is_volatile, writable
from twinbench.host.facts import is_xen_dom0
from twinbench.host.kernel_files import read_text
from twinbench.machines.metal.firmware import claim_next_boots
from twinbench.mitigations.words import split_words
from twinbench.process import ProgramError, run_program

Hypervisor = Literal["kvm", "xen"]
NAMES = {"kvm": "KVM", "xen": "Xen"}


class BootEntry(NamedTuple):
    hypervisor: Hypervisor
    cmdline: str = ""
    xen_cmdline: str = ""
    kernel: Path | None = None  # its folder in the cache
    token: str | None = None  # by which a run knows the boot that it asked for
    microcode: Path | None = None  # an archive to put before the initrd


def current_hypervisor() -> Hypervisor:
    return "xen" if is_xen_dom0(at()) else "kvm"


def current_token() -> str | None:
    """There is one only while the host runs with an arm's settings."""
    words = split_words(read_text(at("proc/cmdline")) or "")
    return next((word.value for word in words if word.name == "twinbench.boot"), None)


def write_entry(entry: BootEntry) -> str:
    """For grub.cfg to read, which sets the variables. The entry's words come last, and win."""
    ours = [f"twinbench.boot={entry.token}"] if entry.token else []
    files = ""
    if entry.kernel:
        ours.append(f"twinbench.kernel={entry.kernel.name}")
        files = "/once"
    initrd = "/once/initrd" if entry.kernel or entry.microcode else "/initrd"
    words = _quote(" ".join([*ours, entry.cmdline]))
    lines = [f"linux {files}/vmlinuz $kvm_words {words}", f"initrd {initrd}"]
    if entry.hypervisor == "xen":
        lines = [
            f"multiboot2 /xen.gz $xen_words {_quote(entry.xen_cmdline)}",
            f"module2 {files}/vmlinuz $dom0_words {words}",
            f"module2 --nounzip {initrd}",
        ]
    title = "an arm's settings" if entry.token else NAMES[entry.hypervisor]
    body = "".join(f"    {line.rstrip()}\n" for line in lines)
    return f'menuentry "twinbench, this once: {title}" --id once {{\n{body}}}\n'


def _quote(cmdline: str) -> str:
    return " ".join("'" + word.bare.replace("'", r"'\''") + "'" for word in split_words(cmdline))


def reboot_into(entry: BootEntry) -> None:
    """Returns while the host shuts down."""
    try:
        claim_next_boots()
    except ProgramError as error:
        if entry.token:  # a run must come back; whoever else reboots is better off going ahead
            hint = "The firmware's boot order cannot be changed. Unlock it, or free its variables."
            raise RefusedError(error.message, hint) from error
    if entry != BootEntry("kvm"):
        _choose(entry)
    _go_down("reboot")


def power_off() -> None:
    _go_down("poweroff")


def is_going_down() -> bool:
    return at(THIS_BOOT, "going-down").exists()


def _go_down(how: str) -> None:
    run_program(["systemctl", "--check-inhibitors=no", how])
    at(THIS_BOOT, "going-down").touch()


def _choose(entry: BootEntry) -> None:
    if is_volatile():
        raise RefusedError(
            "The boot menu cannot be changed on read-only media.",
            "Reboot into KVM, which is the default, and choose Xen in the menu.",
        )
    initrd = _make_initrd(entry.kernel) if entry.kernel else at(ESP, "initrd")
    with writable(ESP) as esp:
        (esp / "once").mkdir(exist_ok=True)
        if entry.kernel:
            shutil.copyfile(entry.kernel / "bzImage", esp / "once" / "vmlinuz")
        if entry.kernel or entry.microcode:
            # In one file, which is how Linux and Xen's `ucode=scan` both find the microcode first.
            early = entry.microcode.read_bytes() if entry.microcode else b""
            (esp / "once" / "initrd").write_bytes(early + initrd.read_bytes())
        (esp / "grub" / "once.cfg").write_text(write_entry(entry))
        run_program(["grub-editenv", esp / "grub" / "grubenv", "set", "once=1"])


def _make_initrd(kernel: Path) -> Path:
    """A guest's has drivers for virtual disks alone. This one is made as the appliance's own is."""
    initrd = at(STATE, f"initrd-{kernel.name}")
    if not initrd.exists():
        script = (
            'mount -t ext4 -o ro,loop "$1/modules.img" /usr/lib/modules'
            ' && mkinitramfs -o "$2.new" "$(cat "$1/release")" && sync "$2.new" && mv "$2.new" "$2"'
        )
        run_program(["unshare", "--mount", "sh", "-c", script, "sh", kernel, initrd])
    return initrd
