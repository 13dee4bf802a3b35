"""The images, and the programs and the space that making them takes. None of it needs libvirt."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from twinbench import paths
from twinbench.build.definition import find_definition, list_definitions
from twinbench.build.image import SPACE_NEEDED, find_image
from twinbench.build.packer import packer_version
from twinbench.build.rootfs import KEYRING
from twinbench.errors import TwinbenchError
from twinbench.host.appliance import is_appliance
from twinbench.host.storage import nearest_existing
from twinbench.model.check import Check, Level, grade
from twinbench.plan.units import format_size
from twinbench.process import find_program

_DEBIAN_FAMILY = Path("/etc/debian_version")
# Program -> the Debian package that has it.
_RUN_PROGRAMS = {
    "mke2fs": "e2fsprogs",
    "depmod": "kmod",
    "cpio": "cpio",
    "dpkg-deb": "dpkg",
    "xz": "xz-utils",
    "zstd": "zstd",
    "qemu-img": "qemu-utils",
}
_BUILD_PROGRAMS = {
    "mmdebstrap": "mmdebstrap",
    "apt-get": "apt",
    "fakeroot": "fakeroot",
    "sfdisk": "fdisk",
    "ssh-keygen": "openssh-client",
    "qemu-system-x86_64": "qemu-system-x86",
}


def examine_software() -> Iterator[Check]:
    built = []
    for name in list_definitions():
        try:
            if image := find_image(find_definition(name)):
                built.append(f"{name} ({image.manifest.built[:10]})")
        except TwinbenchError as error:
            yield Check("problem", "images", error.message, error.hint or "")
    yield Check("ok", "images", ", ".join(built) or "none yet; the first run builds one")

    needed_now: Level = "warning" if built else "problem"
    yield _needs("programs", _missing(_RUN_PROGRAMS), "problem")
    if is_appliance():  # it builds nothing
        return
    keys = {} if KEYRING.exists() else {str(KEYRING): "debian-archive-keyring"}
    yield _needs("build programs", _missing(_BUILD_PROGRAMS) | keys, needed_now)
    try:
        yield Check("ok", "packer", packer_version())
    except TwinbenchError as error:
        yield Check(needed_now, "packer", error.message, error.hint or "")
    cache = paths.cache()
    free = shutil.disk_usage(nearest_existing(cache)).free
    state = f"{format_size(free)} free for {cache}"
    advice = f"A build needs {format_size(SPACE_NEEDED)}. TWINBENCH_CACHE moves the cache."
    yield grade("disk", free >= SPACE_NEEDED, state, advice, needed_now)


def _missing(programs: dict[str, str]) -> dict[str, str]:
    return {each: package for each, package in programs.items() if not find_program(each)}


def _needs(name: str, missing: dict[str, str], level: Level) -> Check:
    if not missing:
        return Check("ok", name, "all found")
    packages = " ".join(missing.values())
    advice = f"Install this distribution's packages for them. Debian calls those: {packages}"
    if _DEBIAN_FAMILY.exists():
        advice = f"As root: apt-get install {packages}"
    return Check(level, name, f"missing: {', '.join(missing)}", advice)
