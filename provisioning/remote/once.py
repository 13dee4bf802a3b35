"""An arm's boot. The boot configuration differs from the machine's own only while it reboots."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from .grub import Grub
from .system import Refusal, UsualBoot, free_space
from .systemd_boot import SystemdBoot, read_variable

_SPARE = 1 << 20


def find_loader() -> Grub | SystemdBoot:
    return SystemdBoot() if read_variable("LoaderInfo").startswith("systemd-boot") else Grub()


def refuse_full(files: list[Path]) -> None:
    boot = find_loader().folder.parent
    need, free = sum(file.stat().st_size for file in files) + _SPARE, free_space(boot)
    if free < need:
        raise Refusal(
            f"has a full {boot}: an arm needs {need >> 20} MiB there, and {free >> 20} are free",
            "Remove an old kernel there.",
        )


def offer(
    usual: UsualBoot, token: str, words: list[str], own: list[Path], microcode: Path | None
) -> None:
    """`own` are a kernel and its initrd, in place of the usual ones."""
    loader, early = find_loader(), [microcode] if microcode else []
    loader.withdraw()
    refuse_full([*own, *early])
    try:
        loader.folder.mkdir(mode=0o700)
        copies = {x: Path(shutil.copyfile(x, loader.folder / x.name)) for x in (*own, *early)}
        kernel, *initrds = [copies[x] for x in own] or map(Path, [usual.kernel, *usual.initrds])
        os.sync()
        loader.offer(token, [kernel, *(copies[x] for x in early), *initrds], words, usual.entry)
    except BaseException:
        loader.withdraw()
        raise
