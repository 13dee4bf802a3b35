"""The operator's own disk image, copied into the cache so that nothing writes to the original."""

import contextlib
import json
import os
import secrets
from pathlib import Path

from twinbench import paths
from twinbench.build.cache import build_once, digest_file
from twinbench.build.integrity import record_digests
from twinbench.build.seed import write_seed
from twinbench.errors import InputError
from twinbench.process import ProgramError, run_program
from twinbench.progress import Progress, Update

_HINT = "Give a qcow2 or raw disk image that boots by BIOS and has cloud-init."


def find_own_image(image: str, folder: Path) -> Path:
    """`image` is a path, relative to `folder`."""
    # Path's own methods raise for an unknown user, an overlong name or a closed folder.
    path = folder / os.path.expanduser(image)  # noqa: PTH111
    if not os.path.isfile(path):  # noqa: PTH113
        raise InputError(f"{path} is no file", f"A relative path starts at {folder}.")
    return path


def digest_image(path: Path) -> str:
    """With its backing files."""
    try:
        chain = json.loads(
            run_program(["qemu-img", "info", "--output=json", "--backing-chain", path])
        )
    except ProgramError as error:
        raise InputError(f"{path} cannot be read. {error.message}", _HINT) from error
    return "-".join(digest_file(Path(layer["filename"]))[:16] for layer in chain)


def import_image(path: Path, progress: Progress) -> Path:
    """The folder of the copy: one qcow2 file, whatever the original's format and backing."""

    def build(work: Path, output: Path) -> None:
        progress(Update(f"Copying {path.name}"))
        run_program(["qemu-img", "convert", "-O", "qcow2", path, output / "disk.qcow2"])
        run_program(["qemu-img", "dd", "bs=512", "count=1", f"if={path}", "of=mbr"], cwd=work)
        if (work / "mbr").read_bytes()[510:] != b"\x55\xaa":
            raise InputError(f"{path} has no boot sector.", _HINT)
        record_digests(output)

    folder = paths.cache() / "own-images" / digest_image(path)
    with contextlib.suppress(OSError):  # the build then says what is wrong with the cache
        folder.parent.mkdir(parents=True, exist_ok=True)
        folder.parent.chmod(0o700)  # an image may hold keys
    build_once(folder, build, progress)
    return folder


def write_adoption_seed(path: Path, cmdline: str) -> None:
    """Has cloud-init install the agent and set the command line, then say so and power off."""
    script = (
        "mkdir -p /run/payload && mount -o ro LABEL=twinbench-files /run/payload"
        ' && sh /run/payload/boot/adopt-image "$0" > /dev/ttyS0 2>&1; sync; poweroff -f'
    )
    config = {
        "runcmd": [["sh", "-c", script, cmdline]],
        "users": [],
        "ssh_genkeytypes": ["ed25519"],
        "growpart": {"mode": "off"},
        "resize_rootfs": False,
        "package_update": False,
        "package_upgrade": False,
    }
    write_seed(path, f"twinbench-{secrets.token_hex(4)}", config)
