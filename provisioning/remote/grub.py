"""Booting something once by GRUB, as Debian and Red Hat set it up.

One line is added to custom.cfg. The script that it reads clears a flag on the disk, and boots the
arm only if that worked. On any failure GRUB goes on to the machine's own menu and default.
"""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Sequence

from ..agent.system import read_text
from .system import Refusal, UsualBoot, at, mount_of, remove, write_durably

_FLAG = "twinbench_once"
_LINE = re.compile(rb"\nif search [^\n]*; fi  # twinbench (made this file|added this line)\n")
_WRITABLE = ("ext2", "ext3", "ext4", "xfs", "vfat")
_INITRDS = ("initrd.img-{}", "initramfs-{}.img", "initrd-{}")
_EARLY = (  # microcode that grub-mkconfig loads before an initrd
    *("intel-uc.img", "intel-ucode.img", "amd-uc.img", "amd-ucode.img"),
    *("early_ucode.cpio", "microcode.cpio"),
)


class Grub:
    name = "GRUB"

    def __init__(self) -> None:
        self.folder = at("boot/twinbench")

    def find_usual(self) -> UsualBoot:
        """The files of this boot. It refuses unless booting once is safe."""
        if re.search(r"(?m)^next_entry=.", read_text(self._find_custom().with_name("grubenv"))):
            hint = "Reboot it first, or unset next_entry there with grub-editenv."
            raise Refusal("is already set to boot another entry once", hint)
        mount = mount_of(self.folder)
        stacked = list(at("sys/dev/block", mount.device).resolve().glob("slaves/*"))
        stacked += at("sys/dev/block", mount.device).resolve().parent.glob("slaves/*")
        if stacked or mount.kind not in _WRITABLE:
            where = "LVM, RAID or an encrypted disk" if stacked else mount.kind
            raise Refusal(
                f"has /boot on {where}, where GRUB cannot write its environment block. "
                "An arm that does not boot would be tried for ever",
                "Give /boot a plain ext4 or XFS partition, or use `twinbench build machine`.",
            )
        release = read_text(at("proc/sys/kernel/osrelease"))
        kernel = at("boot", f"vmlinuz-{release}")
        if not kernel.exists():
            raise Refusal("no longer has the kernel that it runs in /boot", "Reboot it first.")
        names = *_EARLY, *(name.format(release) for name in _INITRDS)
        initrds = [str(at("boot", name)) for name in names if at("boot", name).exists()]
        return UsualBoot(str(kernel), initrds)

    def offer(self, token: str, files: Sequence[Path], words: list[str], entry: str) -> None:
        """The kernel is the first of the files. GRUB needs no `entry` to fall back on."""
        script, block = self.folder / f"{token}.cfg", self.folder / "env"
        kernel, *initrds = (f'"($twinbench_disk){_inside(file)}"' for file in files)
        where = f'--file "($twinbench_disk){_inside(block)}" {_FLAG}'
        load = f"initrd {' '.join(initrds)}" if initrds else "true"
        lines = [
            f"load_env {where}",
            f'if [ "${_FLAG}" = 1 ]; then',
            f"  set {_FLAG}=0",
            f"  if save_env {where}; then",
            f"    if linux {kernel} {' '.join(map(_quote, words))}; then",
            f"      if {load}; then boot; fi",
            "    fi",
            "  fi",
            "fi\n",
        ]
        write_durably(script, "\n".join(lines).encode())
        write_durably(block, f"# GRUB Environment Block\n{_FLAG}=1\n".encode().ljust(1024, b"#"))
        custom, path = self._find_custom(), _inside(script)
        mark = "added this line" if custom.exists() else "made this file"
        line = f'if search --no-floppy --file --set=twinbench_disk "{path}"; '
        line += f'then source "($twinbench_disk){path}"; fi'
        write_durably(custom, f"\n{line}  # twinbench {mark}\n".encode(), "ab")

    def withdraw(self) -> bool:
        """Returns whether the offer was still open. Others' changes to custom.cfg stay."""
        unused = f"{_FLAG}=1" in read_text(self.folder / "env")
        for custom in (config.with_name("custom.cfg") for config in _list_configs()):
            content = custom.read_bytes() if custom.exists() else b""
            if found := _LINE.search(content):
                rest = _LINE.sub(b"", content)
                if rest or found[1] == b"added this line":
                    write_durably(custom, rest, "r+b")  # in place, with its owner, mode and label
                    os.truncate(custom, len(rest))
                else:
                    custom.resolve().unlink()
        remove(self.folder)
        return unused

    def _find_custom(self) -> Path:
        if "BOOT_IMAGE=" not in read_text(at("proc/cmdline")) or not _list_configs():
            raise Refusal(
                "was not booted straight by GRUB or systemd-boot, so it cannot boot an arm once",
                "Boot it that way. Or set up one machine for each arm, and name it with `machine`.",
            )
        for config in _list_configs():
            if "custom.cfg" in read_text(config):
                return config.with_name("custom.cfg")
        hint = "Make /etc/grub.d/41_custom executable, and write grub.cfg again."
        raise Refusal("has a grub.cfg that does not read custom.cfg", hint)


def _list_configs() -> list[Path]:
    """Red Hat 8 keeps the one for UEFI on the ESP. Others have only a pointer there."""
    on_esp = at("boot/efi/EFI").glob("*/grub.cfg") if at("sys/firmware/efi").exists() else ()
    configs = *sorted(on_esp), at("boot/grub2/grub.cfg"), at("boot/grub/grub.cfg")
    return [config for config in configs if config.exists()]


def _inside(file: Path) -> str:
    """Its path as GRUB sees it."""
    mount = mount_of(file.resolve())
    return str(Path(mount.inside, file.resolve().relative_to(mount.folder)))


def _quote(word: str) -> str:
    """GRUB adds quotes and backslashes of its own, which a running kernel's words have already."""
    bare = re.sub('\\\\([\\\\\'"])|"', r"\1", word)
    return "'" + bare.replace("'", r"'\''") + "'"
