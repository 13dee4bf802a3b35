"""An arm's kernel, made fit to boot this machine's own system."""

from __future__ import annotations

import filecmp
import shutil
from pathlib import Path

from . import lease, once
from .system import PATH, THIS_BOOT, Refusal, UsualBoot, at, free_space, need_loop_devices, run

_LONGEST_SECONDS = 1800
_COPY = 'mount -t ext4 -o ro,loop "$1" "$2" && cp -R "$2/$3" "$4"'
# Older releases of mkinitramfs look up in /boot which compression the kernel can unpack.
_MAKERS = {
    "mkinitramfs": 'mount -t tmpfs boot /boot && echo CONFIG_RD_GZIP=y > "/boot/config-$2" '
    '&& mkinitramfs -c gzip -o "$1" "$2"',
    "dracut": 'dracut --force --gzip --tmpdir "$TMPDIR" "$1" "$2"',
}


def prepare_kernel(name: str, release: str) -> None:
    """From the files NAME.kernel and NAME.modules. It leaves NAME.initrd beside them."""
    lease.renew(ahead=_LONGEST_SECONDS)
    state = lease.read_own()
    kernel, initrd = files_of(name)
    modules = at("lib/modules", release)
    if not initrd.exists():
        if state["modules"].get(str(modules)) == name or not modules.exists():
            _install(name, release, modules)
        elif not _is_installed(kernel, release, UsualBoot(*state["usual"]["boot"])):
            hint = "Give the arm's build a LOCALVERSION of its own."
            raise Refusal(f"has the modules of another build of Linux {release} already", hint)
        _make_initrd(initrd, release)
    once.refuse_full([kernel, initrd])


def files_of(name: str) -> list[Path]:
    return [lease.folder() / f"{name}.{kind}" for kind in ("kernel", "initrd")]


def _is_installed(kernel: Path, release: str, usual: UsualBoot) -> bool:
    places = Path(usual.kernel), at(f"boot/vmlinuz-{release}"), at(f"lib/modules/{release}/vmlinuz")
    return any(place.exists() and filecmp.cmp(place, kernel, shallow=False) for place in places)


def _install(name: str, release: str, modules: Path) -> None:
    """Where the system looks for them, which it does before it has mounted anything else."""
    disk = lease.folder() / f"{name}.modules"
    if free_space(modules) < 2 * disk.stat().st_size:
        raise Refusal(f"has too little room in {modules.parent} for {release}", "Free some.")
    state = lease.read_own()
    state["modules"][str(modules)] = name
    lease.save(state)
    at(THIS_BOOT, "modules").mkdir(exist_ok=True)
    need_loop_devices()
    _run_unseen(_COPY, disk, at(THIS_BOOT, "modules"), release, modules.parent)


def _make_initrd(initrd: Path, release: str) -> None:
    """By the machine's own tool, which knows how its root is found."""
    maker = next((name for name in _MAKERS if shutil.which(name, path=PATH)), None)
    if maker is None:
        hint = "Install initramfs-tools or dracut there, or remove `kernel` from the arms."
        raise Refusal("has no tool that makes an initrd", hint)
    _run_unseen(_MAKERS[maker], initrd.with_suffix(".new"), release)
    initrd.with_suffix(".new").rename(initrd)


def _run_unseen(script: str, *arguments: str | Path) -> None:
    """Its mounts are its own, and end with it."""
    words = "unshare", "--mount", "sh", "-c", script, "sh", *arguments
    run(*words, hint="Check that the kernel suits this system.", TMPDIR=str(lease.folder()))
