"""Booting something once by systemd-boot, which forgets the choice as it reads it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Sequence

from ..agent.system import read_text
from .system import Refusal, UsualBoot, at, remove, run, write_durably

_VENDOR = "4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"
_ENTRY = "twinbench-once"
_HINT = "Check that the firmware's variables can be written, and that they have room."


def read_variable(name: str) -> str:
    file = at("sys/firmware/efi/efivars", f"{name}-{_VENDOR}")
    return file.read_bytes()[4:].decode("utf-16-le").rstrip("\0") if file.exists() else ""


class SystemdBoot:
    name = "systemd-boot"

    def __init__(self) -> None:
        places = [at(name) for name in ("boot", "efi", "boot/efi")]
        self._boot = next((x for x in places if any(x.glob("loader/entries/*.conf"))), places[0])
        self._entries, self.folder = self._boot / "loader/entries", self._boot / "twinbench"

    def find_usual(self) -> UsualBoot:
        """The files of this boot, and its entry."""
        if waiting := read_variable("LoaderEntryOneShot"):
            hint = 'Reboot it first, or run `bootctl set-oneshot ""` there.'
            raise Refusal(f"is already set to boot {waiting} once", hint)
        selected = read_variable("LoaderEntrySelected")
        for entry in self._entries.glob("*.conf"):
            if re.sub(r"\+[\d-]+$", "", entry.stem).lower() == selected.lower().replace(
                ".conf", ""
            ):
                kernel, initrds = (self._list_files(entry, key) for key in ("linux", "initrd"))
                if kernel:
                    return UsualBoot(kernel[0], initrds, selected)
        raise Refusal(
            "was booted from a unified kernel image, or from an entry that is gone",
            "Boot it from an entry in loader/entries that names a kernel.",
        )

    def offer(self, token: str, files: Sequence[Path], words: list[str], entry: str) -> None:
        """The kernel is the first of the files. `entry` is the usual one."""
        if not read_variable("LoaderEntryDefault"):  # or ours could sort first, and become that
            write_durably(self.folder / "default-is-ours", b"")
            run("bootctl", "set-default", entry, hint=_HINT)
        kernel, *initrds = (f"/{file.relative_to(self._boot)}" for file in files)
        lines = [
            f"title twinbench, once ({token})",
            f"linux {kernel}",
            f"options {' '.join(words)}",
        ]
        lines += [f"initrd {initrd}" for initrd in initrds]
        write_durably(self._entries / f"{_ENTRY}.conf", "\n".join([*lines, ""]).encode())
        # Before version 245 an entry's name had no ending.
        run("bootctl", "set-oneshot", _ENTRY + ".conf" * entry.endswith(".conf"), hint=_HINT)

    def withdraw(self) -> bool:
        """Returns whether the offer was still open."""
        if unused := read_variable("LoaderEntryOneShot").startswith(_ENTRY):
            run("bootctl", "set-oneshot", "", hint=_HINT)
        remove(self._entries / f"{_ENTRY}.conf")
        if (self.folder / "default-is-ours").exists() and read_variable("LoaderEntryDefault"):
            run("bootctl", "set-default", "", hint=_HINT)
        remove(self.folder)
        return unused

    def _list_files(self, entry: Path, key: str) -> list[str]:
        names = re.findall(rf"(?m)^\s*{key}\s+(.*\S)", read_text(entry))
        return [str(self._boot / name.lstrip("/")) for name in names]
